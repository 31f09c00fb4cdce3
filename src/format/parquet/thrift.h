/* Thrift's compact protocol, read through a window so that a footer is never whole in memory. The
 * first failure sets the error; after it every struct and list seems to end. */
#pragma once

#include "io/random_input.h"

/* What a number is if the file lacks it. */
#define ABSENT INT64_MIN

struct thrift {
    struct random_input *input;
    uint64_t limit;     /* where the bytes end */
    size_t window_size; /* how many are read at a time */
    struct error *error;
    bool has_failed;

    struct buffer window;
    struct view rest;
    uint64_t window_end;
};

/* Zeroed before a struct's first field. */
struct thrift_field {
    int64_t id;
    unsigned unread_type;
};

void thrift_seek(struct thrift *thrift, uint64_t offset);
uint64_t thrift_offset(const struct thrift *thrift);

/* Moves to the struct's next field, passing the last one if it was not read. False at the end. */
bool thrift_next(struct thrift *thrift, struct thrift_field *field);

/* The rest read a field. As in Thrift itself, one of another type counts as missing. */

/* An integer or boolean; of a union, which member it holds. */
int64_t thrift_number(struct thrift *thrift, struct thrift_field *field);

/* Whether it is a struct, whose fields the caller then reads. */
bool thrift_enter(struct thrift_field *field);

/* A struct's fields with an id below `count`, each as thrift_number gives it. */
void thrift_numbers(struct thrift *thrift, struct thrift_field *field, int64_t *by_id,
                    size_t count);

/* How many structs a list has; the caller then reads them. */
uint64_t thrift_list(struct thrift *thrift, struct thrift_field *field);

/* Appends a string, or its first `most` bytes, and returns its whole size. */
uint64_t thrift_string(struct thrift *thrift, struct thrift_field *field, size_t most,
                       struct buffer *out);

void thrift_skip_struct(struct thrift *thrift);
