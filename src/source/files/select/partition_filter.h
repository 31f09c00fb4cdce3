/* A table's partition_filter: a JSONPath filter on the key=value folders of a name. */
#pragma once

#include "source/files/select/tokens.h"

/* Expands the tokens in `text`. NULL, with ERROR_CONFIG, on failure. */
struct partition_filter *partition_filter_open(const char *text, const struct token_values *values,
                                               struct token_usage *usage, struct error *error);

/* NULL is fine. */
void partition_filter_free(struct partition_filter *filter);

bool partition_filter_test(struct partition_filter *filter, const char *name, bool *is_selected,
                           struct error *error);
