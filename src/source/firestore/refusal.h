/* What Firestore's errors mean: whether to try again, and else what to do. Both set the error. */
#pragma once

#include "source/firestore/database.h"

#define FIRESTORE_SCOPE "https://www.googleapis.com/auth/datastore"
#define FIRESTORE_EMULATOR_VARIABLE "FIRESTORE_EMULATOR_HOST"

/* For the last reply, whose status is no success and which the error already describes. */
enum attempt refusal_of_reply(const struct database *database, struct error *error);

/* For an error that follows a status of success. */
enum attempt refusal_within_reply(const struct database *database, const json_t *failure,
                                  struct error *error);
