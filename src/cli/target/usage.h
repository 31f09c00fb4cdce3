/* The command line of target-gcs-files. */
#pragma once

#include "cli/arguments.h"

/* COMMAND_SYNC stands for reading messages. Fails with ERROR_CONFIG. */
bool usage_parse(int argc, char **argv, struct arguments *arguments, struct error *error);

bool usage_print(struct error *error);
