#include "singer/catalog.h"

#include <strings.h>

#include "base/log.h"
#include "base/view.h"

json_t *catalog_entry(const struct stream *stream)
{
    const char *method = stream->is_full_table ? "FULL_TABLE" : "INCREMENTAL";
    const char *replication_key = stream->is_full_table ? NULL : stream->replication_key;
    json_t *metadata =
        json_pack("[{s:[],s:{s:s,s:b,s:o,s:[s*],s:s*}}]", "breadcrumb", "metadata", "inclusion",
                  "available", "selected-by-default", 1, "table-key-properties",
                  stream_key_names(stream), "valid-replication-keys", replication_key,
                  "forced-replication-method", stream->is_full_table ? method : NULL);
    for (size_t i = 0; i < stream->column_count; i++) {
        const struct stream_column *column = &stream->columns[i];
        const char *inclusion =
            stream_column_is_automatic(stream, column) ? "automatic" : "available";
        json_array_append_new(
            metadata, json_pack("{s:[s,s],s:{s:s,s:b}}", "breadcrumb", "properties", column->name,
                                "metadata", "inclusion", inclusion, "selected-by-default", 1));
    }
    return json_pack("{s:s,s:s,s:s,s:s*,s:o,s:o,s:o}", "tap_stream_id", stream->name, "stream",
                     stream->name, "replication_method", method, "replication_key", replication_key,
                     "key_properties", stream_key_names(stream), "schema", stream_schema(stream),
                     "metadata", metadata);
}

/* A null is as good as no member. */
static const json_t *member(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

static const json_t *either(const json_t *first, const json_t *second)
{
    return first ? first : second;
}

static bool is_text(const json_t *value, const char *text)
{
    return json_is_string(value) && strcasecmp(json_string_value(value), text) == 0;
}

static const json_t *entry_at(const json_t *catalog, size_t position)
{
    return json_array_get(member(catalog, "streams"), position);
}

const char *catalog_stream_name(const json_t *catalog, size_t position)
{
    const json_t *entry = entry_at(catalog, position);
    return json_string_value(either(member(entry, "tap_stream_id"), member(entry, "stream")));
}

static bool is_metadata_list(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_array(member(item, "breadcrumb")) || !json_is_object(member(item, "metadata")))
            return false;
    }
    return !list || json_is_array(list);
}

bool catalog_check(const json_t *catalog, struct error *error)
{
    const char *remedy = "make a new catalog with --discover";
    if (!json_is_array(member(catalog, "streams")))
        return error_set(error, ERROR_CONFIG, "it has no \"streams\" list; %s", remedy);
    for (size_t i = 0; entry_at(catalog, i); i++) {
        if (!catalog_stream_name(catalog, i))
            return error_set(error, ERROR_CONFIG, "streams[%zu] has no tap_stream_id; %s", i,
                             remedy);
        if (!is_metadata_list(member(entry_at(catalog, i), "metadata")))
            return error_set(error, ERROR_CONFIG,
                             "streams[%zu].metadata is not a list of objects with a breadcrumb and "
                             "metadata; %s",
                             i, remedy);
    }
    return true;
}

static const json_t *stream_metadata(const json_t *entry)
{
    const json_t *list = member(entry, "metadata");
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_array_size(member(json_array_get(list, i), "breadcrumb")) == 0)
            return member(json_array_get(list, i), "metadata");
    }
    return NULL;
}

/* Decides in the order of the Singer SDK. `older` is where old catalogs keep `selected`. */
static bool read_selection(const json_t *metadata, const json_t *older, bool *is_selected,
                           struct error *error)
{
    const json_t *inclusion = member(metadata, "inclusion");
    const json_t *choice = either(either(member(metadata, "selected"), older),
                                  member(metadata, "selected-by-default"));
    if (is_text(inclusion, "unsupported") || is_text(inclusion, "automatic"))
        *is_selected = is_text(inclusion, "automatic");
    else if (!choice || json_is_true(choice) || is_text(choice, "true"))
        *is_selected = true;
    else if (json_is_false(choice) || is_text(choice, "false"))
        *is_selected = false;
    else
        return error_set(error, ERROR_CONFIG, "\"selected\" must be true or false");
    return true;
}

static bool apply_key(const json_t *entry, struct stream *stream, struct error *error)
{
    const json_t *metadata = stream_metadata(entry);
    const json_t *names = either(
        either(member(metadata, "table-key-properties"), member(metadata, "view-key-properties")),
        member(entry, "key_properties"));
    if (!names)
        return true;
    if (!json_is_array(names))
        return error_set(error, ERROR_CONFIG, "its key must be a list of column names");
    json_t *configured = stream_key_names(stream);
    if (!json_equal(names, configured))
        log_info("%s: the catalog's key replaces the config's", stream->name);
    json_decref(configured);
    return stream_set_key(stream, names, error) || error_prefix(error, "its key");
}

static bool apply_replication(const json_t *entry, struct stream *stream, struct error *error)
{
    const json_t *metadata = stream_metadata(entry);
    const json_t *method =
        either(member(metadata, "replication-method"), member(entry, "replication_method"));
    if (is_text(method, "FULL_TABLE"))
        stream->is_full_table = true;
    else if (method && !is_text(method, "INCREMENTAL") && !is_text(method, "LOG_BASED"))
        return error_set(error, ERROR_CONFIG,
                         "its replication-method must be INCREMENTAL or FULL_TABLE");

    const json_t *key =
        either(member(metadata, "replication-key"), member(entry, "replication_key"));
    if (!stream->is_full_table && stream->replication_key && json_string_length(key) &&
        !is_text(key, stream->replication_key))
        log_warning(
            "%s: the catalog's replication key \"%s\" is not used, since new rows are found "
            "by their files; see the table's cursor",
            stream->name, json_string_value(key));
    return true;
}

static bool apply_columns(const json_t *entry, struct stream *stream, struct error *error)
{
    const json_t *list = member(entry, "metadata");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const json_t *breadcrumb = member(item, "breadcrumb");
        const char *name = json_string_value(json_array_get(breadcrumb, 1));
        struct stream_column *column = name ? stream_find_column(stream, name) : NULL;
        if (column && json_array_size(breadcrumb) == 2 &&
            !stream_column_is_automatic(stream, column) &&
            !read_selection(member(item, "metadata"), NULL, &column->is_selected, error))
            return error_prefix(error, "column %s", name);
    }
    return true;
}

static bool allows_type(const json_t *schema, const json_t *type)
{
    const json_t *types = member(schema, "type");
    for (size_t i = 0; i < json_array_size(types); i++) {
        if (json_equal(json_array_get(types, i), type))
            return true;
    }
    return !types || json_equal(types, type);
}

static void warn_of_changed_types(const json_t *entry, const struct stream *stream)
{
    json_t *schema = stream_schema(stream);
    const char *name;
    json_t *ours;
    json_object_foreach(json_object_get(schema, "properties"), name, ours)
    {
        const json_t *theirs = member(member(member(entry, "schema"), "properties"), name);
        const json_t *type = json_array_get(member(ours, "type"), 0);
        const json_t *format = member(theirs, "format");
        if (!allows_type(theirs, type) || (format && !json_equal(format, member(ours, "format"))))
            log_warning("%s: the catalog's type for %s is not used, since its values are sent as "
                        "%s; cast them in the destination",
                        stream->name, name, json_string_value(type));
    }
    json_decref(schema);
}

static bool apply_entry(const json_t *entry, struct stream *stream, struct error *error)
{
    const json_t *older =
        either(member(entry, "selected"), member(member(entry, "schema"), "selected"));
    if (!read_selection(stream_metadata(entry), older, &stream->is_selected, error))
        return false;
    if (!stream->is_selected)
        return true;
    if (!apply_key(entry, stream, error) || !apply_replication(entry, stream, error) ||
        !apply_columns(entry, stream, error))
        return false;
    warn_of_changed_types(entry, stream);
    return true;
}

bool catalog_apply(const json_t *catalog, struct stream *stream, struct error *error)
{
    const char *name;
    for (size_t i = 0; (name = catalog_stream_name(catalog, i)); i++) {
        if (strcmp(name, stream->name) == 0)
            return apply_entry(entry_at(catalog, i), stream, error) ||
                   error_prefix(error, "stream %s", name);
    }
    stream->is_selected = false;
    log_info("%s: not in the catalog, so not synced; run --discover again to add it", stream->name);
    return true;
}
