/* Where --state-uri points. Failures are ERROR_CONFIG, and come before any request. */
#pragma once

#include "cli/tap.h"

/* Fills in {shard} and the parameters, and opens the bucket or the folder. `name`, the state's
 * name in there, is the caller's to free. NULL on failure. */
struct store *state_uri_open(const char *uri, struct tap *tap, bool will_write, char **name,
                             struct error *error);

/* Refuses a state that one of the tables would take for a file. The tap's store is open. */
bool state_uri_check_apart(const struct store *store, const char *name, const struct tap *tap,
                           struct error *error);
