/* The key=value folders of an object's name, decoded as Hive writes them. */
#pragma once

#include "row/row.h"

/* Zeroed is valid. */
struct partitions {
    struct field *fields; /* outermost first; VALUE_STRING with no NUL, or VALUE_NULL */
    size_t count;

    size_t capacity;
    struct buffer text;
};

/* Replaces the fields. Of two folders with one key, the inner one counts. */
void partitions_read(struct partitions *partitions, const char *name);

void partitions_free(struct partitions *partitions);
