/* --each-file: within one sync, so with one listing, each file goes to a target of its own. */
#pragma once

#include "cli/run/target.h"
#include "cli/tap.h"
#include "sync/commit.h"

struct each_file {
    struct file_hook hook;
    struct target *target;

    /* Until a first file comes, there is no target, so stdout goes to this file in memory. */
    int held; /* -1 from then on */
    int own_stdout;
};

/* Call it before the tables are resumed: it lowers their caps. */
bool each_file_limit(struct tap *tap, struct error *error);

/* Around the sync. The last file's target is left running, to be finished by the caller. If there
 * was no file, each_file_end starts one without a name and sends it all that the sync wrote. */
bool each_file_begin(struct each_file *each, struct target *target, struct error *error);
bool each_file_end(struct each_file *each, bool has_synced, struct error *error);
