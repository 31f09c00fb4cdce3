/* Trading a credential for an access token. */
#pragma once

#include "google/credential.h"
#include "google/exchange.h"

/* With retries. The caller frees the token's text, also after a failure. */
bool grant_token(const struct grant_options *options, const struct credential *credential,
                 const char *scope, struct token *token, struct error *error);

/* Asks a metadata server, once, whose tokens it hands out, and keeps the answer if there is one. */
void grant_learn_account(const struct grant_options *options, struct credential *credential);

/* Appends the id of the project that a metadata server's machine is in. */
bool grant_ask_project(const struct grant_options *options, const struct credential *credential,
                       struct buffer *id, struct error *error);
