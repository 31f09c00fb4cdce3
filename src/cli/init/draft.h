/* One table of the draft, from a few of its files. */
#pragma once

#include "cli/init/sorting.h"

/* Adds all but the name to `settings`, and logs what the user should know of them. */
bool draft_table(json_t *settings, struct tap *tap, const struct place *place,
                 const struct drafted_table *table, struct error *error);
