/* schemas/config.schema.json, as it was when the program was built. */
#pragma once

#include <jansson.h>

/* Returns a new copy. */
json_t *config_schema_load(void);
