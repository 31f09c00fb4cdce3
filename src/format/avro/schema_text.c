#include "format/avro/schema_text.h"

#include "base/buffer.h"
#include "base/limits.h"

/* Bounds the trees that jansson and avro-c build. A nullable field has from five to nine. */
#define LIMIT_SCHEMA_VALUES 150000

/* `at` is a string's opening quote. */
static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && at + 1 < end)
            at++;
    }
    return end;
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

/* Moves to the comma or brace that ends an object's member. */
static const char *skip_member(const char *at, const char *end)
{
    size_t depth = 0;
    while (at < end && (depth || (*at != ',' && *at != '}' && *at != ']'))) {
        depth += *at == '{' || *at == '[';
        depth -= *at == '}' || *at == ']';
        at = *at == '"' ? skip_string(at, end) : at + 1;
    }
    return at;
}

static bool bears_on_decoding(struct view quoted_key)
{
    static const char *const keys[] = {"type",      "name",   "namespace",  "fields",
                                       "items",     "values", "symbols",    "size",
                                       "precision", "scale",  "logicalType"};
    json_t *escaped = memchr(quoted_key.data, '\\', quoted_key.size)
                          ? json_loadb(quoted_key.data, quoted_key.size, JSON_DECODE_ANY, NULL)
                          : NULL;
    struct view key = escaped ? view_of(json_string_value(escaped))
                              : (struct view){quoted_key.data + 1, quoted_key.size - 2};
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(keys) && !is_found; i++)
        is_found = view_equals(key, view_of(keys[i]));
    json_decref(escaped);
    return is_found;
}

/* Copies `text` with "":0 for every other attribute, and returns how many values are left. */
static size_t blank_other_attributes(struct view text, struct buffer *out)
{
    const char *end = text.data + text.size;
    size_t values = 1;
    for (const char *at = text.data, *next; at < end; at = next) {
        next = *at == '"' ? skip_string(at, end) : at + 1;
        struct view token = view_between(at, next);
        const char *after = *at == '"' ? skip_space(next, end) : end;
        if (after < end && *after == ':' && !bears_on_decoding(token)) {
            next = skip_member(after, end);
            token = VIEW("\"\":0");
            values -= values > 0;
        }
        values += *at == '{' || *at == '[' || *at == ',';
        if (values > LIMIT_SCHEMA_VALUES)
            break;
        buffer_append(out, token);
    }
    return values;
}

void avro_schema_refuse_nesting(struct error *error)
{
    error_write(error, ERROR_LIMIT, "its nesting is past the limit of %d levels", LIMIT_NESTING);
}

static json_t *load(struct view text, struct error *error)
{
    json_error_t problem;
    json_t *tree = json_loadb(text.data, text.size, JSON_DECODE_ANY, &problem);
    if (!tree && json_error_code(&problem) == json_error_stack_overflow)
        avro_schema_refuse_nesting(error);
    else if (!tree)
        error_write(error, ERROR_DATA, "it is not JSON (%s)", problem.text);
    return tree;
}

json_t *avro_schema_text_parse(struct view text, struct error *error)
{
    struct buffer kept = {0};
    json_t *tree = NULL;
    if (blank_other_attributes(text, &kept) > LIMIT_SCHEMA_VALUES)
        error_write(error, ERROR_LIMIT, "it is past the limit of %d JSON values",
                    LIMIT_SCHEMA_VALUES);
    else
        tree = load(buffer_view(&kept), error);
    buffer_free(&kept);
    return tree;
}
