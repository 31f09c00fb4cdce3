/* A row's fields as one JSON object. Stored hashes depend on its every byte. */
#pragma once

#include "record/record.h"

/* Fills the record's `json` and `spans`. Pub/Sub's own fields are left out. */
struct view join_fields(struct record *record, const struct layout *layout, const struct row *row);
