/* A file, or a member of an archive, with its compression undone and its kind found out. */
#pragma once

#include <jansson.h>

#include "io/members.h"

/* Zeroed is valid. */
struct layer {
    char *path;
    const struct format *named_format; /* of a member, by its extension */
    struct decompression *decompression;
    struct input *plain;
    char start[8]; /* its first bytes, to tell its format by */
    size_t start_size;

    struct random_input *random; /* if set, in place of `plain`, which is used up or NULL */
    struct spooled_input spooled;
    bool is_office_document; /* a zip, but no archive */

    struct members *members; /* if it is an archive */
    size_t file_count;       /* of a zip; a tar does not say */
    size_t passed_over;
    json_t *taken;      /* how often each member's name has come */
    struct input *text; /* `plain` in UTF-8, if it had to be converted */
};

/* Takes over `path`. Call layer_close either way. */
bool layer_open(struct layer *layer, struct input *stored, char *path, bool may_be_archive,
                struct error *error);

/* NULL on failure. */
struct random_input *layer_random_input(struct layer *layer, struct error *error);

/* The next member that is a file of the archive's own, and not one that a desktop left beside it.
 */
enum step layer_next_member(struct layer *layer, struct member *member, struct error *error);

/* A new path for a member. An archive may hold a name twice, and keys must tell the two apart. */
char *layer_take_member(struct layer *layer, const struct member *member);

/* Reads what is left, so that the checksums of its compression are verified. */
bool layer_finish(struct layer *layer, struct error *error);

void layer_close(struct layer *layer);
