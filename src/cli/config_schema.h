/* The files of schemas/, embedded: each program's one source of validation and defaults. */
#pragma once

#include <jansson.h>

/* The caller owns each. */
json_t *config_schema_load(void);
json_t *target_schema_load(void);
