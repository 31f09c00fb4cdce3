/* Workload and workforce identity federation: another provider's token for one of Google's. */
#pragma once

#include "google/credential.h"
#include "google/exchange.h"

bool federation_grant(const struct grant_options *options, const struct credential *credential,
                      const char *scope, struct token *token, struct error *error);
