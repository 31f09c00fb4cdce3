/* The JSON files that the command line names. Failures are ERROR_CONFIG, and name the file but
 * quote none of it, since it may hold a key. */
#pragma once

#include <jansson.h>

#include "base/error.h"

enum document_kind {
    DOCUMENT_CONFIG,
    DOCUMENT_CATALOG,
    DOCUMENT_STATE,
};

/* A state file may be empty, which gives NULL, or hold all that a target printed, of which the
 * last state counts. */
bool document_load(enum document_kind kind, const char *path, json_t **document,
                   struct error *error);

/* Prints a document on stdout, indented or on one line. */
bool document_print(const json_t *document, bool is_indented, struct error *error);
