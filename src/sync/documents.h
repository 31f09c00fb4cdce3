/* A collection's turn in a run: its pages become rows, and its bookmark follows the rows sent. */
#pragma once

#include "sync/collection.h"
#include "sync/emitter.h"

struct document_turn {
    struct collection *collection;
    struct emitter *emitter;
    int64_t deadline;  /* by the monotonic clock; the first new rows after it are the last */
    size_t trial_rows; /* if not 0, no more rows than these are wanted */

    uint64_t rows, documents, reads;
    bool is_complete;
    bool is_late; /* the deadline ended it */
};

/* Sends the rows and puts the bookmark in the emitter's state, also after a failure. */
bool documents_send(struct document_turn *turn, struct error *error);

void documents_log_summary(const struct document_turn *turn);
