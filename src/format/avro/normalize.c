#include "format/avro/normalize.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "base/memory.h"
#include "format/avro/schema_text.h"

/* A namespace is repeated in the full name of every type inside it. */
#define LIMIT_NAME_BYTES 1024

struct normalizer {
    json_t *names; /* full name to [generated name, definition]; null if two definitions differ */
    size_t name_count;
    struct buffer full_name;
    struct error *error;
};

struct scope {
    struct view namespace;
    unsigned depth; /* of records, arrays and maps */
    bool is_branch; /* of a union */
};

static json_t *normalize(struct normalizer *normalizer, json_t *type, struct scope scope);

#define refuse(normalizer, ...) (error_write((normalizer)->error, ERROR_DATA, __VA_ARGS__), NULL)

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Takes `value`. If that is NULL, which is a failure further in, drops `object` as well. */
static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *followed_by(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *new_type(const char *kind)
{
    return memory_require(json_pack("{ss}", "type", kind));
}

static json_t *with_logical_type(json_t *copy, const json_t *type)
{
    static const char *const keys[] = {"logicalType", "precision", "scale"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *value = json_object_get(type, keys[i]);
        if (value && !json_is_null(value))
            json_object_set(copy, keys[i], value);
    }
    return copy;
}

static bool is_primitive(const char *name)
{
    static const char *const primitives[] = {"null",  "boolean", "int",   "long",
                                             "float", "double",  "bytes", "string"};
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        if (strcmp(name, primitives[i]) == 0)
            return true;
    }
    return false;
}

/* A name with a dot is full already. In no namespace, the full name starts with its dot. */
static const char *full_name(struct normalizer *normalizer, struct view namespace, const char *name)
{
    normalizer->full_name.size = 0;
    if (!strchr(name, '.')) {
        buffer_append(&normalizer->full_name, namespace);
        buffer_append_byte(&normalizer->full_name, '.');
    }
    buffer_append(&normalizer->full_name, view_of(name));
    return buffer_text(&normalizer->full_name);
}

static json_t *normalize_reference(struct normalizer *normalizer, const char *name,
                                   struct scope scope)
{
    json_t *entry =
        json_object_get(normalizer->names, full_name(normalizer, scope.namespace, name));
    if (!entry)
        entry = json_object_get(normalizer->names, full_name(normalizer, VIEW(""), name));
    if (!entry)
        return refuse(normalizer, "the type \"%s\" is not defined", name);
    if (json_is_null(entry))
        return refuse(normalizer, "the type \"%s\" has two different definitions", name);
    return json_incref(json_array_get(entry, 0));
}

/* Starts the copy of a named type, and moves `scope` into its namespace. */
static json_t *define(struct normalizer *normalizer, json_t *type, const char *kind,
                      struct scope *scope)
{
    const char *name = text_of(type, "name");
    if (!name)
        return refuse(normalizer, "a type \"%s\" has no name", kind);
    const char *last_dot = strrchr(name, '.');
    const json_t *namespace = json_object_get(type, "namespace");
    if (last_dot)
        scope->namespace = view_between(name, last_dot);
    else if (json_is_string(namespace))
        scope->namespace = view_of(json_string_value(namespace));
    const char *key = full_name(normalizer, scope->namespace, name);
    if (normalizer->full_name.size > LIMIT_NAME_BYTES) {
        error_write(normalizer->error, ERROR_LIMIT, "a type's name is past the limit of %d bytes",
                    LIMIT_NAME_BYTES);
        return NULL;
    }
    json_t *generated = memory_require(json_sprintf("t%zu", normalizer->name_count++));
    const json_t *earlier = json_object_get(normalizer->names, key);
    if (!earlier)
        json_object_set_new(normalizer->names, key, json_pack("[OO]", generated, type));
    else if (!json_equal(json_array_get(earlier, 1), type))
        json_object_set_new(normalizer->names, key, json_null());
    return with(new_type(kind), "name", generated);
}

static json_t *normalize_field(struct normalizer *normalizer, const json_t *field, size_t index,
                               struct scope scope)
{
    const char *name = text_of(field, "name");
    if (!name)
        return refuse(normalizer, "a field has no name");
    if (!json_object_get(field, "type"))
        return refuse(normalizer, "the field \"%s\" has no type", name);
    json_t *copy = json_pack("{soss}", "name", json_sprintf("f%zu", index), "label", name);
    return with(memory_require(copy), "type",
                normalize(normalizer, json_object_get(field, "type"), scope));
}

static json_t *normalize_record(struct normalizer *normalizer, json_t *type, struct scope scope)
{
    const json_t *fields = json_object_get(type, "fields");
    if (!json_is_array(fields))
        return refuse(normalizer, "a record has no list of fields");
    json_t *copy = define(normalizer, type, "record", &scope);
    if (!copy)
        return NULL;
    json_t *copies = memory_require(json_array());
    for (size_t i = 0; copies && i < json_array_size(fields); i++)
        copies =
            followed_by(copies, normalize_field(normalizer, json_array_get(fields, i), i, scope));
    return with(copy, "fields", copies);
}

static json_t *normalize_enum(struct normalizer *normalizer, json_t *type, struct scope scope)
{
    json_t *symbols = json_object_get(type, "symbols");
    if (!json_is_array(symbols))
        return refuse(normalizer, "an enum has no list of symbols");
    json_t *copy = define(normalizer, type, "enum", &scope);
    if (json_array_size(symbols))
        return with(copy, "symbols", json_incref(symbols));
    return with(with(copy, "symbols", json_pack("[s]", "none")), "empty", json_true());
}

static json_t *normalize_fixed(struct normalizer *normalizer, json_t *type, struct scope scope)
{
    const json_t *given = json_object_get(type, "size");
    json_t *quoted =
        json_is_string(given) ? json_loads(json_string_value(given), JSON_DECODE_ANY, NULL) : NULL;
    given = quoted ? quoted : given;
    json_int_t size = json_is_integer(given) ? json_integer_value(given) : -1;
    json_decref(quoted);
    if (size < 0)
        return refuse(normalizer, "a fixed type has no size, or one that is no count of bytes");
    json_t *copy = with(define(normalizer, type, "fixed", &scope), "size", json_integer(size));
    return with_logical_type(copy, type);
}

static json_t *normalize_union(struct normalizer *normalizer, const json_t *branches,
                               struct scope scope)
{
    if (json_array_size(branches) == 0)
        return with(new_type("null"), "empty", json_true());
    json_t *copies = memory_require(json_array());
    for (size_t i = 0; copies && i < json_array_size(branches); i++)
        copies = followed_by(copies, normalize(normalizer, json_array_get(branches, i), scope));
    return copies;
}

static json_t *normalize_container(struct normalizer *normalizer, json_t *type, const char *kind,
                                   struct scope scope)
{
    scope.is_branch = false;
    if (++scope.depth > LIMIT_NESTING) {
        avro_schema_refuse_nesting(normalizer->error);
        return NULL;
    }
    const char *key = !strcmp(kind, "array") ? "items" : !strcmp(kind, "map") ? "values" : NULL;
    if (!key)
        return normalize_record(normalizer, type, scope);
    if (!json_object_get(type, key))
        return refuse(normalizer, "a type \"%s\" has no \"%s\"", kind, key);
    return with(new_type(kind), key, normalize(normalizer, json_object_get(type, key), scope));
}

static json_t *normalize(struct normalizer *normalizer, json_t *type, struct scope scope)
{
    if (json_is_array(type)) {
        if (scope.is_branch)
            return refuse(normalizer, "a union holds a union");
        scope.is_branch = true;
        return normalize_union(normalizer, type, scope);
    }
    json_t *inner = json_object_get(type, "type");
    if (json_is_object(inner) || json_is_array(inner))
        return normalize(normalizer, inner, scope);
    const char *kind = json_string_value(inner ? inner : type);
    if (!kind)
        return refuse(normalizer, "a type is neither a name, a list nor an object with \"type\"");
    if (is_primitive(kind))
        return json_object_get(type, "logicalType") ? with_logical_type(new_type(kind), type)
                                                    : memory_require(json_string(kind));
    if (!inner)
        return normalize_reference(normalizer, kind, scope);
    if (!strcmp(kind, "record") || !strcmp(kind, "error") || !strcmp(kind, "array") ||
        !strcmp(kind, "map"))
        return normalize_container(normalizer, type, kind, scope);
    if (!strcmp(kind, "enum"))
        return normalize_enum(normalizer, type, scope);
    if (!strcmp(kind, "fixed"))
        return normalize_fixed(normalizer, type, scope);
    return normalize_reference(normalizer, kind, scope);
}

json_t *avro_normalize(json_t *schema, struct error *error)
{
    struct normalizer normalizer = {.names = memory_require(json_object()), .error = error};
    json_t *copy = normalize(&normalizer, schema, (struct scope){.namespace = VIEW("")});
    json_decref(normalizer.names);
    buffer_free(&normalizer.full_name);
    return copy;
}
