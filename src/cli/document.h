/* The JSON files that the command line names. Failures are ERROR_CONFIG, and name the file but
 * quote none of it, since it may hold a key. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/view.h"

enum document_kind {
    DOCUMENT_CONFIG,
    DOCUMENT_CATALOG,
    DOCUMENT_STATE,
};

/* A state file may be empty, which gives NULL, or hold all that a target printed, of which the
 * last state counts. */
bool document_load(enum document_kind kind, const char *path, json_t **document,
                   struct error *error);

/* The same from text, into a `document` that is NULL. The caller names the file in an error. */
bool document_parse(enum document_kind kind, struct view text, json_t **document,
                    struct error *error);

/* Prints a document on stdout, indented or on one line. */
bool document_print(const json_t *document, bool is_indented, struct error *error);
