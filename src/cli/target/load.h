/* The work of target-gcs-files: from its config to a run over standard input. */
#pragma once

#include "cli/arguments.h"

bool command_load(const struct arguments *arguments, struct error *error);
