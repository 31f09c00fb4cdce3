#include "cli/init/selection.h"

#include "base/buffer.h"

/* Both are sets, with their members as names. */
struct selection {
    const struct place *place;
    const struct drafted_table *table;
    json_t *stems;
    json_t *suffixes;
};

/* The names that start and end so, after the place's prefix. */
struct exclusion {
    struct view start, end;
};

static void append_for_tokens(struct buffer *out, struct view text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '{' || text.data[i] == '}')
            buffer_append_byte(out, text.data[i]);
        buffer_append_byte(out, text.data[i]);
    }
}

static void append_for_pattern(struct buffer *out, struct view text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (strchr("\\^$.|?*+()[]{}", text.data[i]))
            buffer_append_byte(out, '\\');
        buffer_append_byte(out, text.data[i]);
    }
}

/* Adds the text to a setting that is one text or a list of them, and empties it. */
static void add_to(json_t *settings, const char *name, struct buffer *text)
{
    json_t *value = json_string(buffer_text(text));
    json_t *before = json_object_get(settings, name);
    if (json_is_array(before))
        json_array_append_new(before, value);
    else
        json_object_set_new(settings, name, before ? json_pack("[O,o]", before, value) : value);
    buffer_free(text);
}

static struct view name_below(const struct place *place, const struct place_file *file)
{
    return view_of(file->object.name + strlen(place->prefix));
}

static bool has_member_at(json_t *set, struct view name, bool (*is_at)(struct view, struct view))
{
    const char *member;
    json_t *value;
    json_object_foreach(set, member, value)
    {
        if (is_at(name, view_of(member)))
            return true;
    }
    return false;
}

static bool is_selected(const struct selection *selection, const struct place_file *file)
{
    return has_member_at(selection->stems, name_below(selection->place, file), view_starts_with) &&
           has_member_at(selection->suffixes, view_of(file->object.name), view_ends_with);
}

static bool excludes(struct exclusion exclusion, struct view name)
{
    return view_starts_with(name, exclusion.start) &&
           view_ends_with(view_after(name, exclusion.start.size), exclusion.end);
}

static bool spares_own_files(const struct selection *selection, struct exclusion exclusion)
{
    const struct place *place = selection->place;
    for (const struct place_file *at = place->files; at < place->files + place->file_count; at++) {
        if (at->table == selection->table && excludes(exclusion, name_below(place, at)))
            return false;
    }
    return true;
}

/* Writes the widest pattern that leaves the file out, and marks what it covers. */
static void write_exclusion(struct buffer *pattern, const struct selection *selection,
                            const struct place_file *file, bool *is_out)
{
    const struct place *place = selection->place;
    struct view suffix = view_of(file->suffix);
    struct exclusion choices[] = {{VIEW(""), suffix}, {file->stem, VIEW("")}, {file->stem, suffix}};
    const struct exclusion *chosen = choices, *end = choices + COUNT_OF(choices);
    while (chosen < end &&
           !(excludes(*chosen, name_below(place, file)) && spares_own_files(selection, *chosen)))
        chosen++;
    if (chosen != choices || file->is_hidden) {
        buffer_append_byte(pattern, '^');
        append_for_pattern(pattern, view_of(place->prefix));
    }
    if (file->is_hidden) {
        buffer_append(pattern, VIEW("(.*/)?[._~][^/=]*(/|$)"));
    } else if (chosen == end) {
        append_for_pattern(pattern, name_below(place, file));
        buffer_append_byte(pattern, '$');
    } else {
        append_for_pattern(pattern, chosen->start);
        buffer_append(pattern, view_of(chosen->start.size && chosen->end.size ? ".*" : ""));
        append_for_pattern(pattern, chosen->end);
        buffer_append(pattern, view_of(chosen->end.size ? "$" : ""));
    }
    for (size_t i = 0; i < place->file_count; i++) {
        const struct place_file *other = &place->files[i];
        is_out[i] |= file->is_hidden
                         ? other->is_hidden
                         : chosen < end && excludes(*chosen, name_below(place, other));
    }
}

static void add_exclusions(json_t *settings, const struct selection *selection)
{
    const struct place *place = selection->place;
    bool is_out[PLACE_MOST_OBJECTS] = {0};
    struct buffer pattern = {0};
    for (size_t i = 0; i < place->file_count; i++) {
        const struct place_file *file = &place->files[i];
        if (file->table == selection->table || is_out[i] || !is_selected(selection, file))
            continue;
        write_exclusion(&pattern, selection, file, is_out);
        add_to(settings, "exclude_pattern", &pattern);
    }
}

/* The stems count only where the suffixes do not tell the table's files from another's. */
static void widen_stems(struct selection *selection)
{
    const struct place *place = selection->place;
    bool is_shared = false;
    for (const struct place_file *at = place->files; at < place->files + place->file_count; at++)
        is_shared |= at->table && at->table != selection->table &&
                     json_object_get(selection->suffixes, at->suffix);
    const char *first = json_object_iter_key(json_object_iter(selection->stems));
    /* A subfolder that has them all is cheaper to list, unless it is the only one so far. */
    bool has_own_folder = json_object_size(selection->stems) == 1 && strchr(first, '/');
    bool has_other_table = false;
    for (const struct place_file *at = place->files; at < place->files + place->file_count; at++)
        has_other_table |= at->table && at->table != selection->table;
    if (json_object_get(selection->stems, "") || !(is_shared || (has_own_folder && has_other_table))) {
        json_object_clear(selection->stems);
        json_object_set_new(selection->stems, "", json_true());
    }
}

/* Whether the format's own choice of files is just right. One that takes any would take strays. */
static bool needs_no_glob(const struct selection *selection, const struct format *format)
{
    const struct place *place = selection->place;
    if (format->takes_every_file)
        return false;
    for (const struct place_file *at = place->files; at < place->files + place->file_count; at++) {
        if (has_member_at(selection->stems, name_below(place, at), view_starts_with) &&
            format_takes_name(format, at->object.name) != is_selected(selection, at))
            return false;
    }
    return true;
}

static void add_filters(json_t *settings, const struct selection *selection,
                        const struct format *format)
{
    struct buffer text = {0};
    const char *member;
    json_t *value;
    json_object_foreach(selection->stems, member, value)
    {
        append_for_tokens(&text, view_of(selection->place->prefix));
        append_for_tokens(&text, view_of(member));
        if (text.size)
            add_to(settings, "folder", &text);
    }
    if (json_object_get(selection->suffixes, "")) {
        if (!format->takes_every_file)
            json_object_set_new(settings, "file_glob", json_string("*"));
    } else if (!needs_no_glob(selection, format)) {
        json_object_foreach(selection->suffixes, member, value)
        {
            buffer_format(&text, "*%s", member);
            add_to(settings, "file_glob", &text);
        }
    }
    add_exclusions(settings, selection);
}

void selection_draft(json_t *settings, const struct place *place, const struct drafted_table *table,
                     const struct format *format)
{
    if (place->is_one_file) {
        struct buffer name = {0};
        append_for_tokens(&name, view_of(place->prefix));
        add_to(settings, "objects", &name);
        return;
    }
    struct selection selection = {place, table, json_object(), json_object()};
    for (const struct place_file *at = place->files; at < place->files + place->file_count; at++) {
        if (at->table != table)
            continue;
        json_object_setn_new(selection.stems, at->stem.data, at->stem.size, json_true());
        json_object_set_new(selection.suffixes, at->suffix, json_true());
    }
    widen_stems(&selection);
    add_filters(settings, &selection, format);
    json_decref(selection.stems);
    json_decref(selection.suffixes);
}
