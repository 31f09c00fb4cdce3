/* Sends Singer messages to stdout in an order that targets can rely on, and keeps the state. */
#pragma once

#include "singer/batch.h"
#include "singer/stream.h"

/* Takes a trial's streams and RECORD lines in place of stdout. */
struct receiver {
    void (*take_stream)(struct receiver *receiver, const struct stream *stream);
    void (*take_records)(struct receiver *receiver, struct view lines);
};

/* Zeroed but for the first three. */
struct emitter {
    struct receiver *receiver; /* or NULL */
    json_t *state;     /* borrowed: the incoming state, whose bookmarks the run then replaces */
    bool sends_states; /* not for a trial */

    struct buffer incoming; /* as a STATE line, until the first RECORD or BATCH */
    bool has_sent_records;
    int64_t next_checkpoint;
    struct batch *batch; /* of the table at hand, if its rows go to files */
    bool has_lost_rows;
};

void emitter_begin(struct emitter *emitter);
void emitter_free(struct emitter *emitter);

/* Whether nothing more may be sent, since stdout or a batch file has failed. */
bool emitter_is_broken(const struct emitter *emitter);

bool emitter_send_schema(struct emitter *emitter, const struct stream *stream, struct error *error);

/* After a signal this fails, having sent only whole lines. */
bool emitter_send_records(struct emitter *emitter, struct view lines, struct error *error);

/* Between these two, emitter_send_rows writes to batch files; else it sends RECORD lines. */
void emitter_begin_batches(struct emitter *emitter, const struct batch_options *options,
                           const struct stream *stream);
bool emitter_end_batches(struct emitter *emitter, struct error *error);
bool emitter_send_rows(struct emitter *emitter, struct view lines, struct error *error);

bool emitter_activate_version(const struct stream *stream, struct error *error);

bool emitter_wants_checkpoint(const struct emitter *emitter);

/* The caller makes sure that the state covers only rows that were sent. */
bool emitter_send_state(struct emitter *emitter, struct error *error);
