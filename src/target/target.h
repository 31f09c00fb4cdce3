/* The target: Singer messages in, changes to a store and states out. */
#pragma once

#include "store/store.h"
#include "target/options.h"

/* Reads `input` to its end. After a failure or a signal it begins no further upload, so what it has
 * echoed is safe to resume from. The store is open for writing. */
bool target_run(int input, struct store *store, const struct target_options *options,
                struct error *error);
