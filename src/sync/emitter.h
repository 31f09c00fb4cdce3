/* Sends Singer messages to stdout in an order that targets can rely on, and keeps the state. */
#pragma once

#include "base/buffer.h"
#include "singer/stream.h"

/* Zeroed but for the first two. */
struct emitter {
    json_t *state;     /* borrowed: the incoming state, whose bookmarks the run then replaces */
    bool sends_states; /* not for a trial */

    struct buffer incoming; /* as a STATE line, until the first RECORD */
    bool has_sent_records;
    int64_t next_checkpoint;
};

void emitter_begin(struct emitter *emitter);
void emitter_free(struct emitter *emitter);

bool emitter_send_schema(const struct stream *stream, struct error *error);

/* After a signal this fails, having sent only whole lines. */
bool emitter_send_records(struct emitter *emitter, struct view lines, struct error *error);

bool emitter_wants_checkpoint(const struct emitter *emitter);

/* The caller makes sure that the state covers only rows that were sent. */
bool emitter_send_state(struct emitter *emitter, struct error *error);
