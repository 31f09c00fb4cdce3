/* The names under which a table's listing can show a file. A bucket's object has only its own; a
 * local file has another for each symbolic link that leads to it. */
#pragma once

#include "source/files/plan.h"

/* Set the first two, which are borrowed, and zero the rest. The plan is one for review. */
struct aliases {
    const struct store *store;
    const struct plan *plan;
    json_t *by_real_path; /* arrays of names, found at the first use; a folder's key ends in / */
};

/* A new array of the names, in the table's store, of what `holder` calls `name`. That need not
 * exist, and may be the start of a name. The table's folders and filters may yet be against any. */
json_t *aliases_of(struct aliases *aliases, const struct store *holder, const char *name);

void aliases_free(struct aliases *aliases);
