/* The command line. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum command {
    COMMAND_SYNC,
    COMMAND_DISCOVER,
    COMMAND_TEST,
    COMMAND_RESET,
    COMMAND_VERSION,
    COMMAND_HELP,
};

#define MOST_CONFIGS 64

/* The strings are argv's; NULL is not given. */
struct arguments {
    enum command command;
    const char *configs[MOST_CONFIGS];
    size_t config_count;
    const char *state;
    const char *catalog;
    const char *table;
    bool new_files_only;
    bool skipped;
};

/* Fails with ERROR_CONFIG. */
bool arguments_parse(int argc, char **argv, struct arguments *arguments, struct error *error);
