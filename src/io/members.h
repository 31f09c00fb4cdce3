/* The members of a zip or tar archive, one after another. Damage is ERROR_DATA. */
#pragma once

#include "io/random_input.h"

enum archive_kind {
    NOT_AN_ARCHIVE,
    ZIP_ARCHIVE,
    TAR_ARCHIVE,
    EMPTY_ARCHIVE,
    BLANK_BLOCK, /* as an empty tar starts, but so may anything */
};

#define ARCHIVE_SIGNATURE_BYTES 512

/* By a file's first ARCHIVE_SIGNATURE_BYTES, or all of a shorter one. */
enum archive_kind members_kind_of(struct view start);

/* All of it lasts until the next member. */
struct member {
    const char *name; /* valid UTF-8 */
    bool is_file;     /* not a folder, link or device */
    bool is_folder;
    struct input *content; /* checked against the archive's CRC at its end; need not be read */
};

/* Each borrows its input. Several may be open on one zip. NULL on failure. */
struct members *members_of_zip(struct random_input *zip, struct error *error);
struct members *members_of_tar(struct input *tar, struct error *error);

enum step members_next(struct members *members, struct member *member, struct error *error);

/* NULL is fine. */
void members_free(struct members *members);
