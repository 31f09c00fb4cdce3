/* Says which listed files are new, and what to remember once some of them are read. It does no I/O.
 *
 * The cursors are one mechanism: a ledger of single files, and a line behind which files need no
 * entry. The line is the floor for last_modified and a name a folder for file_name; the ledger
 * cursor has none. */
#pragma once

#include "source/files/cursor/calendar.h"
#include "source/files/select/queue.h"

struct cursor {
    const struct plan_options *options; /* its cursor is not CURSOR_DEFAULT */
    struct position position;
    struct sha256 hash;
    bool passes_over; /* new files are to be remembered as passed over, not read */
    bool owes_files;

    bool has_begun;
    int64_t listing_began;   /* the earliest of the listings, or TIMESTAMP_NONE */
    int64_t now;             /* what ages are measured from */
    struct mark newest_done; /* owned; among the listed files that were read or passed over */
    struct mark lift;        /* owned; the newest file passed over without an entry */
    size_t too_old_count;
    size_t unfinalized_count;

    struct queue queue;
    unsigned char *outcomes; /* enum file_outcome, for each file advanced over */
    size_t advanced;
};

/* Call these in this order. The options and the position, with its folders open, are set. */
void cursor_begin(struct cursor *cursor);

/* Before the first object of each listing, or after one that had none. */
void cursor_note_clock(struct cursor *cursor, int64_t listing_began);

/* Takes every file that the folder's listing shows, and queues it if it is selected and new.
 * `selection` is the filters' verdict, and the result is the whole one, but for the cap. */
enum verdict cursor_admit(struct cursor *cursor, struct folder *folder, const struct object *file,
                          enum verdict selection);

/* The same verdict on a selected file, with nothing noted or queued. */
enum verdict cursor_judge(struct cursor *cursor, const struct folder *folder,
                          const struct object *file);

/* Once every listing is complete: drops what need not be remembered, and orders the queue. */
void cursor_settle(struct cursor *cursor, const struct calendar *calendar);

void cursor_advance(struct cursor *cursor, enum file_outcome outcome);

/* The position after the files advanced over. */
json_t *cursor_save(const struct cursor *cursor);

/* How many fingerprints that would hold if the whole queue were read. */
size_t cursor_count_at_end(const struct cursor *cursor);

void cursor_free(struct cursor *cursor);

/* A floor by one kind of time says nothing of the other. When the mode changes, the files behind
 * the old floor get entries, and a new floor rises from nothing. */
bool cursor_replaces_floor(const struct cursor *cursor);

/* The time by which files are chosen and ordered. The time of processing can do neither. */
static inline struct mark cursor_mark(const struct object *file, enum timestamp_mode mode)
{
    return (struct mark){mode == TIMESTAMP_UPDATED ? file->updated : file->created, file->name};
}

/* The fingerprint under which this cursor remembers a file. */
static inline struct fingerprint cursor_fingerprint(const struct cursor *cursor,
                                                    struct sha256 *hash, const struct object *file,
                                                    enum timestamp_mode mode)
{
    if (cursor->options->cursor == CURSOR_FILE_NAME)
        return fingerprint_of_name(hash, file->name);
    return fingerprint_of_file(hash, file, mode == TIMESTAMP_UPDATED);
}
