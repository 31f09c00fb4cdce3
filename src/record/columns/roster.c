#include "record/columns/roster.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"

static size_t number_at(const json_t *array, size_t position)
{
    return (size_t)json_integer_value(json_array_get(array, position));
}

static void link_column(struct roster *roster, size_t position)
{
    struct data_column *column = &roster->columns[position];
    if (!roster->by_name) {
        roster->by_name = json_object();
        for (enum chain chain = 0; chain < CHAIN_COUNT; chain++)
            roster->chains[chain] = json_object();
    }
    json_object_set_new(roster->by_name, column->name, json_integer((json_int_t)position));
    for (enum chain chain = 0; chain < CHAIN_COUNT; chain++) {
        const char *key = chain == CHAIN_SOURCE ? column->source : column->base;
        const json_t *ends = json_object_get(roster->chains[chain], key);
        column->next[chain] = NO_COLUMN;
        if (ends)
            roster->columns[number_at(ends, 1)].next[chain] = position;
        json_object_set_new(roster->chains[chain], key,
                            json_pack("[I,I,I]", (json_int_t)(ends ? number_at(ends, 0) : position),
                                      (json_int_t)position, (json_int_t)number_at(ends, 2) + 1));
    }
}

void roster_truncate(struct roster *roster, size_t count)
{
    if (count == roster->count)
        return;
    while (roster->count > count) {
        struct data_column *column = &roster->columns[--roster->count];
        free(column->name);
        free(column->source);
        free(column->base);
    }
    json_object_clear(roster->by_name);
    for (enum chain chain = 0; chain < CHAIN_COUNT; chain++)
        json_object_clear(roster->chains[chain]);
    for (size_t i = 0; i < count; i++)
        link_column(roster, i);
}

void roster_free(struct roster *roster)
{
    roster_truncate(roster, 0);
    free(roster->columns);
    json_decref(roster->by_name);
    for (enum chain chain = 0; chain < CHAIN_COUNT; chain++)
        json_decref(roster->chains[chain]);
    namer_free(&roster->namer);
}

const char *roster_base(const struct roster *roster, struct namer *namer, const char *source,
                        size_t position)
{
    const char *base = roster->keeps_names ? source : name_normalize(namer, view_of(source));
    if (*base)
        return base;
    namer->name.size = 0;
    buffer_append(&namer->name, VIEW("column_"));
    buffer_append_unsigned(&namer->name, position + 1);
    return buffer_text(&namer->name);
}

size_t roster_first(const struct roster *roster, enum chain chain, const char *key)
{
    const json_t *ends = json_object_get(roster->chains[chain], key);
    return ends ? number_at(ends, 0) : NO_COLUMN;
}

static size_t position_of(const struct roster *roster, const char *name)
{
    const json_t *position = json_object_get(roster->by_name, name);
    return position ? (size_t)json_integer_value(position) : NO_COLUMN;
}

size_t roster_find(struct roster *roster, const char *name)
{
    size_t position = position_of(roster, name);
    if (position == NO_COLUMN)
        position = roster_first(roster, CHAIN_SOURCE, name);
    if (position == NO_COLUMN && !roster->keeps_names)
        position = roster_first(roster, CHAIN_BASE, name_normalize(&roster->namer, view_of(name)));
    return position;
}

static bool is_free(const struct roster *roster, const char *name)
{
    return !json_object_get(roster->by_name, name) && !stream_find_column(roster->stream, name) &&
           (roster->keeps_names || !(name_is_of_system(name) || name_is_of_target(name)));
}

static size_t add_named(struct roster *roster, const char *wanted, const char *source,
                        const char *base, const json_t *spared)
{
    char *name = memory_copy_text(view_of(wanted));
    size_t number = size_max(number_at(json_object_get(roster->chains[CHAIN_BASE], base), 2), 1);
    for (bool is_taken = !is_free(roster, name); is_taken;) {
        free(name);
        name = name_with_number(wanted, ++number, !roster->keeps_names);
        is_taken = !is_free(roster, name) || json_object_get(spared, name);
    }
    roster->columns =
        memory_extend(roster->columns, roster->count, &roster->capacity, sizeof *roster->columns);
    roster->columns[roster->count] = (struct data_column){
        .name = name,
        .source = memory_copy_text(view_of(source)),
        .base = memory_copy_text(view_of(base)),
        .is_selected = true,
    };
    link_column(roster, roster->count);
    return roster->count++;
}

size_t roster_add(struct roster *roster, const char *source, const char *base, const json_t *spared)
{
    return add_named(roster, base, source, base, spared);
}

static const char *text_of(const json_t *saved, const char *key)
{
    return json_string_value(json_object_get(saved, key));
}

static size_t add_saved(struct roster *roster, const json_t *saved, const char *source)
{
    const char *name = text_of(saved, "name");
    const char *base =
        roster->keeps_names ? source : name_normalize(&roster->namer, view_of(source));
    size_t position = add_named(roster, name, source, *base ? base : name, NULL);
    column_type_parse(text_of(saved, "type"), &roster->columns[position].type);
    return position;
}

bool roster_load_bookmark(struct roster *roster, const json_t *list, bool has_catalog,
                          struct error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *saved = json_array_get(list, i);
        const char *name = text_of(saved, "name");
        enum column_type type;
        if (!name || !*name || !text_of(saved, "source") ||
            !column_type_parse(text_of(saved, "type"), &type))
            return error_set(error, ERROR_CONFIG,
                             "the bookmark in the state is damaged: columns[%zu] needs a name, a "
                             "source and a known type; restore an earlier state, or make a new one "
                             "with the reset command",
                             i);
        size_t position = add_saved(roster, saved, text_of(saved, "source"));
        struct data_column *column = &roster->columns[position];
        /* A catalog that was discovered afresh may lack a column that the user had deselected. */
        column->is_selected = !has_catalog || !json_is_false(json_object_get(saved, "selected"));
        if (strcmp(column->name, name) != 0)
            log_warning("%s: the name %s is now taken, so the field \"%s\" goes to the column %s",
                        roster->stream->name, name, column->source, column->name);
    }
    return true;
}

bool roster_load_catalog(struct roster *roster, const json_t *list)
{
    bool deselects = false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *saved = json_array_get(list, i);
        const char *name = text_of(saved, "name");
        const char *source = text_of(saved, "source");
        size_t position = position_of(roster, name);
        if (position == NO_COLUMN && !is_free(roster, name))
            continue;
        /* One that the user added has no source, and must not take its field from another. */
        if (position == NO_COLUMN && !source &&
            strcmp(roster_base(roster, &roster->namer, name, i), name) != 0) {
            log_warning("%s: the catalog's column \"%s\" is not used, since no field gets that "
                        "name; write it as discovery does",
                        roster->stream->name, name);
            continue;
        }
        if (position == NO_COLUMN)
            position = add_saved(roster, saved, source ? source : name);
        roster->columns[position].is_selected = !json_is_false(json_object_get(saved, "selected"));
        deselects = deselects || !roster->columns[position].is_selected;
    }
    return deselects;
}
