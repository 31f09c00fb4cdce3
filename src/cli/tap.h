/* What a command works with: the config, and the tables, store and state that follow from it. */
#pragma once

#include "cli/arguments.h"
#include "cli/firestore.h"
#include "google/options.h"
#include "sync/table.h"

/* Zeroed is valid. Failures are ERROR_CONFIG. */
struct tap {
    json_t *config;
    struct table *tables;
    size_t table_count;
    struct google_options google;
    struct store *store; /* NULL without tables */
    struct firestore firestore;
    json_t *state;
};

/* Merges the configs that the command line names into `config`, unchecked. */
bool tap_read_config(struct tap *tap, const struct arguments *arguments, struct error *error);

/* Checks `config`, gives it its defaults, and works out the tables' streams. */
bool tap_configure(struct tap *tap, struct error *error);

/* Checks the credentials that are at hand, but makes no request. */
bool tap_open_store(struct tap *tap, struct error *error);

/* `path` is NULL for none. */
bool tap_load_catalog(struct tap *tap, const char *path, struct error *error);
bool tap_load_state(struct tap *tap, const char *path, struct error *error);

/* Makes a table's plan, from its bookmark in the state if `uses_state`. */
bool tap_resume_table(struct tap *tap, struct table *table, bool uses_state, struct error *error);

/* The stream of that name, or NULL. */
const struct stream *tap_find_stream(const struct tap *tap, const char *name);

/* Fails, for a --table that the config lacks, and names the nearest that it has. */
bool tap_refuse_table(const struct tap *tap, const char *name, struct error *error);

void tap_free(struct tap *tap);
