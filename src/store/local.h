/* A local folder as a store: a file's name is its path below the folder. */
#pragma once

#include "store/store.h"

/* What a file is called until it is whole. No listing shows it. */
#define LOCAL_PARTIAL ".tap-gcs-files.partial"

/* Touches nothing yet: a folder that does not exist fails its first listing. NULL on failure. */
struct store *local_store_open(const char *folder, struct error *error);
