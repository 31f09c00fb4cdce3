#include "source/files/select/partition_filter.h"

#include <stdlib.h>

#include "base/memory.h"
#include "row/partition.h"
#include "json/query/query.h"

struct partition_filter {
    struct query *query;
    struct evaluator *evaluator;
    struct partitions partitions;
    struct buffer json;
};

/* A parameter stands inside quotes, and nothing in it may end them or be read as an operator. */
static json_t *escape_parameters(const json_t *parameters)
{
    json_t *escaped = json_object();
    struct buffer text = {0};
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)parameters, name, value)
    {
        text.size = 0;
        for (const char *at = json_string_value(value); *at; at++) {
            if ((unsigned char)*at < ' ' || strchr("\\'\"&|!=<>@$()", *at))
                buffer_format(&text, "\\u%04x", *at);
            else
                buffer_append_byte(&text, *at);
        }
        json_object_set_new(escaped, name, json_string(buffer_text(&text)));
    }
    buffer_free(&text);
    return escaped;
}

struct partition_filter *partition_filter_open(const char *text, const struct token_values *values,
                                               struct token_usage *usage, struct error *error)
{
    json_t *parameters = escape_parameters(values->parameters);
    struct token_values escaped = {values->wall, values->instant, parameters};
    struct buffer expanded = {0};
    struct query *query = NULL;
    /* The bookmark notes the parameters as they were given, which the first expansion collects. */
    if (tokens_expand(&expanded, text, values, usage, error)) {
        expanded.size = 0;
        tokens_expand(&expanded, text, &escaped, &(struct token_usage){0}, error);
        query = query_parse_filter(buffer_view(&expanded), error);
    }
    buffer_free(&expanded);
    json_decref(parameters);
    if (query && query_has_number(query)) {
        query_free(query);
        query = NULL;
        error_write(error, ERROR_CONFIG,
                    "partition values are text and never equal a number; put it in quotes");
    }
    if (!query) {
        error_write_prefix(error, "partition_filter \"%.200s\"", text);
        return NULL;
    }
    struct partition_filter *filter = memory_new(1, sizeof *filter);
    filter->query = query;
    filter->evaluator = evaluator_new();
    return filter;
}

void partition_filter_free(struct partition_filter *filter)
{
    if (!filter)
        return;
    query_free(filter->query);
    evaluator_free(filter->evaluator);
    partitions_free(&filter->partitions);
    buffer_free(&filter->json);
    free(filter);
}

bool partition_filter_test(struct partition_filter *filter, const char *name, bool *is_selected,
                           struct error *error)
{
    struct buffer *json = &filter->json;
    partitions_read(&filter->partitions, name);
    json->size = 0;
    buffer_append_byte(json, '{');
    for (size_t i = 0; i < filter->partitions.count; i++) {
        const struct field *field = &filter->partitions.fields[i];
        buffer_append(json, i ? VIEW(",") : VIEW(""));
        row_write_value(json, VALUE_STRING, field->name);
        buffer_append_byte(json, ':');
        row_write_value(json, field->kind, field->value);
    }
    buffer_append_byte(json, '}');
    return query_test(filter->evaluator, filter->query, buffer_view(json), is_selected, error) ||
           error_prefix(error, "partition_filter, on the name %s", name);
}
