/* From a writer's schema text to a JSON tree. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/view.h"

/* Only attributes that bear on decoding are parsed. The others (defaults above all) often hold
 * what jansson refuses: a NUL, NaN, an integer past 64 bits. NULL on failure. */
json_t *avro_schema_text_parse(struct view text, struct error *error);

/* Sets the error for a schema that nests too deeply. */
void avro_schema_refuse_nesting(struct error *error);
