#include "record/columns/roster.h"

#include <stdlib.h>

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
                            json_pack("[I,I]", (json_int_t)(ends ? number_at(ends, 0) : position),
                                      (json_int_t)position));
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
    json_object_clear(roster->next_numbers);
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
    json_decref(roster->next_numbers);
    for (enum chain chain = 0; chain < CHAIN_COUNT; chain++)
        json_decref(roster->chains[chain]);
    namer_free(&roster->namer);
}

const char *roster_wanted_name(const struct roster *roster, struct namer *namer, const char *source,
                               size_t position)
{
    const char *name = roster->keeps_names ? source : name_normalize(namer, view_of(source));
    if (*name)
        return name;
    namer->name.size = 0;
    buffer_append(&namer->name, VIEW("column_"));
    buffer_append_unsigned(&namer->name, position + 1);
    return buffer_text(&namer->name);
}

const char *roster_base(const struct roster *roster, struct namer *namer, const char *source,
                        size_t position)
{
    if (!*source || roster->keeps_names)
        return roster_wanted_name(roster, namer, source, position);
    const char *name = name_normalize(namer, view_of(source));
    return *name ? name : source;
}

size_t roster_first(const struct roster *roster, enum chain chain, const char *key)
{
    const json_t *ends = json_object_get(roster->chains[chain], key);
    return ends ? number_at(ends, 0) : NO_COLUMN;
}

size_t roster_position(const struct roster *roster, const char *name)
{
    const json_t *position = json_object_get(roster->by_name, name);
    return position ? (size_t)json_integer_value(position) : NO_COLUMN;
}

size_t roster_find(struct roster *roster, const char *name)
{
    size_t position = roster_position(roster, name);
    if (position == NO_COLUMN)
        position = roster_first(roster, CHAIN_SOURCE, name);
    if (position == NO_COLUMN && !roster->keeps_names)
        position = roster_first(roster, CHAIN_BASE, name_normalize(&roster->namer, view_of(name)));
    return position;
}

bool roster_is_free(const struct roster *roster, const char *name)
{
    return !json_object_get(roster->by_name, name) && !stream_find_column(roster->stream, name) &&
           (roster->keeps_names || !(name_is_of_system(name) || name_is_of_target(name)));
}

/* Long names are cut to make room for their number, so different ones can compete for the same
 * numbers. Those of one width share a count. */
static char *numbered_name(struct roster *roster, const char *wanted, const json_t *spared)
{
    if (!roster->next_numbers)
        roster->next_numbers = json_object();
    char *name = NULL;
    for (size_t first = 2, end = 10; !name; first = end, end *= 10) {
        char *key = name_with_number(wanted, first, !roster->keeps_names);
        size_t number =
            size_max(first, (size_t)json_integer_value(json_object_get(roster->next_numbers, key)));
        while (!name && number < end) {
            name = name_with_number(wanted, number++, !roster->keeps_names);
            if (!roster_is_free(roster, name) || json_object_get(spared, name)) {
                free(name);
                name = NULL;
            }
        }
        json_object_set_new(roster->next_numbers, key, json_integer((json_int_t)number));
        free(key);
    }
    return name;
}

size_t roster_add_named(struct roster *roster, const char *wanted, const char *source,
                        const json_t *spared)
{
    char *name = roster_is_free(roster, wanted) ? memory_copy_text(view_of(wanted))
                                                : numbered_name(roster, wanted, spared);
    /* `wanted` may be the namer's text, which only a source that is not empty replaces. */
    const char *base = *source ? roster_base(roster, &roster->namer, source, 0) : wanted;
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

size_t roster_add(struct roster *roster, const char *source, size_t position, const json_t *spared)
{
    return roster_add_named(roster, roster_wanted_name(roster, &roster->namer, source, position),
                            source, spared);
}
