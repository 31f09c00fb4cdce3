/* A row as the columns see it: its hash, its payload, the values of its paths, and what is wrong
 * with it. One thread reuses one record from row to row. Zeroed is valid. */
#pragma once

#include "base/digest.h"
#include "record/layout.h"
#include "json/scan.h"

struct record {
    char hash[SHA256_HEX_BYTES];
    enum value_kind payload_kind; /* VALUE_STRING, VALUE_BYTES or VALUE_NULL */
    struct view payload;
    bool has_paths;         /* the scanner holds their values */
    struct buffer problems; /* empty, unless this is a bad record */

    struct scanner scanner;
    struct sha256 digest;
    struct buffer json;
    struct buffer cell; /* for a value that has to be rewritten */
};

/* The record borrows from the row. */
void record_read(struct record *record, const struct layout *layout, const struct row *row);

void record_add_problem(struct record *record, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

/* Gives back what an oversize row took. */
void record_trim(struct record *record);

void record_free(struct record *record);
