/* The parts of an xlsx file, which is a zip, and the relationships between them. */
#pragma once

#include <jansson.h>

#include "format/xml/parser.h"
#include "io/members.h"

/* Zeroed but for `zip`. */
struct package {
    struct random_input *zip;
    struct members *members;
};

/* STEP_END if there is no such part. The content lasts until the next call. */
enum step package_find(struct package *package, const char *name, struct input **content,
                       struct error *error);

/* Parses a whole part: STEP_ITEM, or STEP_END if there is none. */
enum step package_parse(struct package *package, const char *name,
                        const struct xml_handlers *handlers, void *context, struct error *error);

/* What the part `source` ("" for the package) refers to, as {id: {"type", "part"}}. A type is the
 * last word of its URI. NULL on failure. */
json_t *package_relationships(struct package *package, const char *source, struct error *error);

/* The first part of that type, or else `usual`. */
const char *package_part_of_type(json_t *relationships, const char *type, const char *usual);

void package_free(struct package *package);
