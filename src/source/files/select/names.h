/* The names of a queue's files, at addresses that last. The first 48 MiB are in memory; the rest
 * are mapped from a temporary file, so that a million long names cost no more than short ones. */
#pragma once

#include "store/store.h"

struct names;

struct names *names_new(void);

/* Copies the object's name, with its details. */
const char *names_keep(struct names *names, const struct object *object);

/* Call it for each name that is looked at, on the coordinator: now and then it hands back the
 * pages that have been read in. Any thread may be reading a name meanwhile. */
void names_note_use(struct names *names);

void names_free(struct names *names);
