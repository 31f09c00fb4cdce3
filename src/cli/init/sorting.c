#include "cli/init/sorting.h"

/* More stems than these are not kinds of file, but names that are random. */
#define MOST_STEMS 20
#define MOST_TRIES 3 /* for a file with rows, among those that are named alike */
#define FEWEST_OF_UNKNOWN_FORMAT 3

static bool has_same_suffix(const struct place_file *a, const struct place_file *b)
{
    return !b->is_aside && strcmp(a->suffix, b->suffix) == 0;
}

static bool has_same_stem(const struct place_file *a, const struct place_file *b)
{
    return has_same_suffix(a, b) && view_equals(a->stem, b->stem);
}

static struct place_file *end_of_run(struct place_file *first, const struct place_file *end,
                                     bool (*is_same)(const struct place_file *,
                                                     const struct place_file *))
{
    struct place_file *at = first + 1;
    while (at < end && is_same(first, at))
        at++;
    return at;
}

/* Fields come and go, so it is enough that most of them are in both. */
static bool is_alike(const struct guess *a, const struct guess *b)
{
    size_t shared = 0, counts[] = {json_object_size(a->trial.columns),
                                   json_object_size(b->trial.columns)};
    const char *name;
    json_t *source;
    json_object_foreach(a->trial.columns, name, source)
        shared += json_object_get(b->trial.columns, name) != NULL;
    return json_equal(a->settings, b->settings) && a->has_message_id == b->has_message_id &&
           (counts[0] == 0 || counts[1] == 0 || 2 * shared > size_max(counts[0], counts[1]));
}

/* The last by name is most often the newest. */
static bool guess_run(struct tap *tap, const struct place_file *first, size_t count,
                      struct guess *guess, struct error *error)
{
    for (size_t i = 1; i <= size_min(count, MOST_TRIES); i++) {
        struct guess next = {0};
        bool is_reached = guess_file(tap, &first[count - i].object, &next, error);
        bool has_rows = next.trial.row_count && next.fault.kind == ERROR_NONE;
        guess_free(i == 1 || has_rows ? guess : &next);
        if (i == 1 || has_rows)
            *guess = next;
        if (!is_reached || has_rows)
            return is_reached;
    }
    return true;
}

static bool sort_run(struct sorting *sorting, struct tap *tap, struct place_file *first,
                     size_t count, struct error *error)
{
    if (sorting->guess_count == MOST_GUESSES)
        return true;
    sorting->guess_count++;
    struct drafted_table *fresh = &sorting->tables[sorting->table_count++];
    if (!guess_run(tap, first, count, &fresh->guess, error))
        return false;
    struct drafted_table *table = sorting->tables;
    while (table < fresh && !is_alike(&table->guess, &fresh->guess))
        table++;
    if (table < fresh) {
        guess_free(&fresh->guess);
        sorting->table_count--;
    }
    table->file_count += count;
    for (size_t i = 0; i < count; i++)
        first[i].table = table;
    return true;
}

static bool sort_suffix(struct sorting *sorting, struct tap *tap, struct place_file *first,
                        const struct place_file *end, struct error *error)
{
    size_t stems = 0;
    for (struct place_file *at = first; at < end; at = end_of_run(at, end, has_same_stem))
        stems++;
    /* Half of the guesses that are left are kept for the other suffixes. */
    bool is_split = stems <= size_min(MOST_STEMS, (MOST_GUESSES - sorting->guess_count) / 2);
    for (struct place_file *at = first, *next; at < end; at = next) {
        next = end_of_run(at, end, is_split ? has_same_stem : has_same_suffix);
        if (!sort_run(sorting, tap, at, (size_t)(next - at), error))
            return false;
    }
    return true;
}

static bool has_records(const struct guess *guess)
{
    return json_object_get(guess->settings, "envelope") ||
           !(guess_is(guess, "lines") || guess_is(guess, "blob") || guess_is(guess, "listing"));
}

/* A note or a logo beside real data is no table. */
static void drop_strays(struct sorting *sorting, struct place *place)
{
    bool has_data = false;
    for (size_t i = 0; i < sorting->table_count; i++)
        has_data |= has_records(&sorting->tables[i].guess);
    for (struct drafted_table *at = sorting->tables; at < sorting->tables + sorting->table_count;
         at++) {
        if (has_data && !has_records(&at->guess) && at->file_count < FEWEST_OF_UNKNOWN_FORMAT)
            at->file_count = 0;
    }
    for (struct place_file *at = place->files; at < place->files + place->file_count; at++) {
        if (at->table && at->table->file_count == 0)
            at->table = NULL;
    }
}

bool sorting_run(struct sorting *sorting, struct tap *tap, struct place *place, struct error *error)
{
    const struct place_file *end = place->files + place->file_count;
    for (struct place_file *at = place->files, *next; at < end && !at->is_aside; at = next) {
        next = end_of_run(at, end, has_same_suffix);
        if (!sort_suffix(sorting, tap, at, next, error))
            return false;
    }
    drop_strays(sorting, place);
    return true;
}

void sorting_free(struct sorting *sorting)
{
    for (size_t i = 0; i < sorting->table_count; i++)
        guess_free(&sorting->tables[i].guess);
}
