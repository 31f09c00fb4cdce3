/* Fills each module's options from a config that is validated and has its defaults. The options
 * borrow from the config. */
#pragma once

#include "action/options.h"
#include "google/options.h"
#include "sync/sync.h"

/* What no schema can say: settings that do not go together. Fails with ERROR_CONFIG. */
bool settings_check(const json_t *config, struct error *error);

/* This one takes any config. */
void settings_apply_log_format(const json_t *config);

void settings_apply_log_level(const json_t *config);

struct google_options settings_for_google(const json_t *config);

struct sync_options settings_for_sync(const json_t *config);

struct action_options settings_for_action(const json_t *table);

struct table_options settings_for_table(const json_t *config, const json_t *table,
                                        int64_t run_started);

void settings_free_table(struct table_options *options);

/* These leave out what is not a setting of `firestore`, and what sets one collection apart. */
struct database_options settings_for_database(const json_t *config);
struct collection_options settings_for_collections(const json_t *config, int64_t run_started);
