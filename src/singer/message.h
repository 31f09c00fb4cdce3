/* The text of Singer messages. Each function appends to `out`. */
#pragma once

#include "base/buffer.h"
#include "singer/stream.h"

/* Any document and a newline, with jansson's flags for its layout. */
void message_write_document(struct buffer *out, const json_t *document, size_t flags);

void message_write_schema(struct buffer *out, const struct stream *stream);
void message_write_state(struct buffer *out, const json_t *state);

/* A RECORD is its start, the record's members, and its end. */
void message_start_record(struct buffer *out, const struct stream *stream);
void message_end_record(struct buffer *out, int64_t time_extracted);

void message_write_activate_version(struct buffer *out, const struct stream *stream);

/* Takes the first of some RECORD lines that were written as above, and returns its record. */
struct view message_take_record(struct view *lines);
