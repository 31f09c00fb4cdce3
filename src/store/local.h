/* A local folder as a store: a file's name is its path below the folder. */
#pragma once

#include "store/store.h"

/* Touches nothing yet: a folder that does not exist fails its first listing. NULL on failure. */
struct store *local_store_open(const char *folder, struct error *error);
