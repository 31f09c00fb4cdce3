/* avro-c refuses many schemas that other writers use: hyphens in names, the type `error`, empty
 * enums. A normalised copy has the same encoding, and nothing that avro-c refuses. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* In the copy, each type is a name, a union or an object with a plain "type". Types and
 * fields have generated names, and these attributes, which avro-c passes over, hold the rest:
 *
 *   "label"        a field's own name
 *   "logicalType"  with "precision" and "scale"
 *   "empty"        on the stand-in for an enum or union that has no choices
 *
 * NULL on failure. */
json_t *avro_normalize(json_t *schema, struct error *error);
