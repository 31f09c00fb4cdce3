#include "record/record.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "json/writer.h"

#define MOST_PROBLEM_BYTES 1000

void record_add_problem(struct record *record, const char *format, ...)
{
    struct buffer *problems = &record->problems;
    if (problems->size > MOST_PROBLEM_BYTES)
        return;
    char text[MOST_PROBLEM_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (problems->size)
        buffer_append(problems, VIEW("; "));
    utf8_append_repaired(problems, view_of(text));
}

static void scan(struct record *record, const struct shape *shape, struct view json)
{
    size_t mark = view_starts_with(json, UTF8_BYTE_ORDER_MARK) ? UTF8_BYTE_ORDER_MARK.size : 0;
    struct scanner *scanner = &record->scanner;
    record->has_paths = scanner_scan(scanner, &shape->watch, view_after(json, mark));
    if (record->has_paths)
        return;
    size_t offset = mark + scanner->fault_offset;
    if (scanner->is_too_deep)
        record_add_problem(record, "the body nests deeper than the limit of 512 levels");
    else if (json.size == 0)
        record_add_problem(record, "the body is not JSON: it is empty");
    else if (offset == json.size)
        record_add_problem(record, "the body is not JSON: it ends too soon");
    else
        record_add_problem(record, "the body is not JSON from byte %zu on", offset + 1);
}

/* A body is whatever bytes someone published. */
static void read_body(struct record *record, const struct shape *shape, struct view body,
                      enum body_format format)
{
    bool needs_json = format == BODY_JSON || shape->has_paths;
    record->payload = body;
    record->payload_kind = format == BODY_BASE64 ? VALUE_BYTES : VALUE_STRING;
    if (format == BODY_BASE64 && !needs_json)
        return;

    if (!utf8_is_valid(body)) {
        record->payload_kind = VALUE_BYTES;
        record_add_problem(record, "the body is not UTF-8, so the payload is base64");
        return;
    }
    if (needs_json)
        scan(record, shape, body);
    /* JSON cannot hold a bare NUL. */
    if (!record->has_paths && body.size && memchr(body.data, '\0', body.size)) {
        record->payload_kind = VALUE_BYTES;
        record_add_problem(record, "the body holds a NUL, so the payload is base64");
    }
}

/* The JSON of a decoder needs a scan only for its paths. */
static void read_json(struct record *record, const struct shape *shape, struct view json)
{
    record->payload = json;
    record->payload_kind = VALUE_STRING;
    if (shape->has_paths)
        scan(record, shape, json);
}

/* Under a topic schema, the body is the record without Pub/Sub's own fields. */
static struct view join_fields(struct record *record, const struct envelope *envelope,
                               const struct row *row)
{
    struct buffer *json = &record->json;
    json->size = 0;
    buffer_append_byte(json, '{');
    for (size_t i = 0; i < row->field_count; i++) {
        const struct field *field = &row->fields[i];
        if (envelope_holds(envelope, i))
            continue;
        if (row->original.data)
            sha256_add(&record->digest, field->encoded);
        if (json->size > 1)
            buffer_append_byte(json, ',');
        json_write_string(json, field->name);
        buffer_append_byte(json, ':');
        row_write_value(json, field->kind, field->value);
    }
    buffer_append_byte(json, '}');
    return buffer_view(json);
}

static enum body_format body_format_of(const struct layout *layout, struct view body)
{
    if (layout->shape->options.has_envelope)
        return layout->shape->options.body_format;
    if (layout->form == FORM_JSON_TEXT)
        return BODY_JSON;
    bool is_binary =
        layout->form == FORM_BLOB && (!utf8_is_valid(body) || memchr(body.data, '\0', body.size));
    return is_binary ? BODY_BASE64 : BODY_TEXT;
}

void record_read(struct record *record, const struct layout *layout, const struct row *row)
{
    record->problems.size = 0;
    record->has_paths = false;
    if (row->problem)
        record_add_problem(record, "%s", row->problem);

    sha256_begin(&record->digest);
    size_t data = layout->envelope.positions[ENVELOPE_DATA];
    if (data != ENVELOPE_ABSENT) {
        const struct field *body = &row->fields[data];
        struct view bytes = body->kind == VALUE_NULL ? VIEW("") : body->value;
        sha256_add(&record->digest, bytes);
        if (body->kind == VALUE_NULL)
            record->payload_kind = VALUE_NULL;
        else
            read_body(record, layout->shape, bytes, layout->shape->options.body_format);
    } else if (layout->form != FORM_DECODED) {
        sha256_add(&record->digest, row->original);
        read_body(record, layout->shape, row->original, body_format_of(layout, row->original));
    } else if (row->json.size) {
        sha256_add(&record->digest, row->original.data ? row->original : row->json);
        read_json(record, layout->shape, row->json);
    } else {
        read_json(record, layout->shape, join_fields(record, &layout->envelope, row));
        if (!row->original.data)
            sha256_add(&record->digest, record->payload);
    }
    sha256_finish_hex(&record->digest, record->hash);
}

void record_trim(struct record *record)
{
    buffer_recycle(&record->json, MIB);
    buffer_recycle(&record->cell, MIB);
    buffer_recycle(&record->scanner.stops, MIB);
    buffer_recycle(&record->scanner.name, MIB);
}

void record_free(struct record *record)
{
    scanner_free(&record->scanner);
    buffer_free(&record->problems);
    buffer_free(&record->json);
    buffer_free(&record->cell);
}
