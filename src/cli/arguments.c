#include "cli/arguments.h"

#include <getopt.h>
#include <string.h>

#define SEE_HELP "; see tap-gcs-files --help"

enum {
    FLAG_TEST = 256,
    FLAG_VERSION,
    FLAG_TABLE,
    FLAG_NEW_FILES_ONLY,
    FLAG_SKIPPED,
};

static const struct option flags[] = {
    {"config", required_argument, NULL, 'c'},
    {"state", required_argument, NULL, 's'},
    {"catalog", required_argument, NULL, 'p'},
    {"properties", required_argument, NULL, 'p'},
    {"discover", no_argument, NULL, 'd'},
    {"test", no_argument, NULL, FLAG_TEST},
    {"version", no_argument, NULL, FLAG_VERSION},
    {"help", no_argument, NULL, 'h'},
    {"table", required_argument, NULL, FLAG_TABLE},
    {"new-files-only", no_argument, NULL, FLAG_NEW_FILES_ONLY},
    {"skipped", no_argument, NULL, FLAG_SKIPPED},
    {0},
};

static bool set_command(struct arguments *arguments, enum command command, struct error *error)
{
    if (arguments->command != COMMAND_SYNC && arguments->command != command)
        return error_set(error, ERROR_CONFIG,
                         "give only one of --discover, --test and reset" SEE_HELP);
    arguments->command = command;
    return true;
}

static bool set_once(const char **value, const char *flag, struct error *error)
{
    if (*value)
        return error_set(error, ERROR_CONFIG, "%s is given twice; remove one", flag);
    *value = optarg;
    return true;
}

static bool take_flag(struct arguments *arguments, int flag, const char *word, struct error *error)
{
    switch (flag) {
    case 'c':
        if (arguments->config_count == MOST_CONFIGS)
            return error_set(error, ERROR_CONFIG,
                             "--config is given more than %d times; merge some", MOST_CONFIGS);
        arguments->configs[arguments->config_count++] = optarg;
        return true;
    case 's':
        return set_once(&arguments->state, "--state", error);
    case 'p':
        return set_once(&arguments->catalog, "--catalog", error);
    case FLAG_TABLE:
        return set_once(&arguments->table, "--table", error);
    case 'd':
        return set_command(arguments, COMMAND_DISCOVER, error);
    case FLAG_TEST:
        return set_command(arguments, COMMAND_TEST, error);
    case FLAG_NEW_FILES_ONLY:
        arguments->new_files_only = true;
        return true;
    case FLAG_SKIPPED:
        arguments->skipped = true;
        return true;
    case 1:
        if (strcmp(word, "reset") == 0)
            return set_command(arguments, COMMAND_RESET, error);
        return error_set(error, ERROR_CONFIG, "\"%.60s\" is not a command" SEE_HELP, word);
    case ':':
        return error_set(error, ERROR_CONFIG, "%s needs a value" SEE_HELP, word);
    default:
        return error_set(error, ERROR_CONFIG, "%.60s is not an option" SEE_HELP, word);
    }
}

static bool check_together(const struct arguments *arguments, struct error *error)
{
    bool is_reset = arguments->command == COMMAND_RESET;
    if (arguments->config_count == 0)
        return error_set(error, ERROR_CONFIG, "--config is needed" SEE_HELP);
    if (!is_reset && (arguments->table || arguments->new_files_only || arguments->skipped))
        return error_set(error, ERROR_CONFIG,
                         "--table, --new-files-only and --skipped go with reset" SEE_HELP);
    if (arguments->new_files_only && arguments->skipped)
        return error_set(error, ERROR_CONFIG, "give only one of --new-files-only and --skipped");
    if (arguments->skipped && !arguments->state)
        return error_set(error, ERROR_CONFIG,
                         "--skipped needs the --state that remembers the skipped files");
    if (is_reset && arguments->catalog)
        return error_set(error, ERROR_CONFIG, "reset takes no catalog; choose with --table");
    return true;
}

/* getopt also takes --con for --config, which a later option could make ambiguous. */
static bool is_abbreviated(const char *word, int position)
{
    return position >= 0 && strcspn(word, "=") != strlen(flags[position].name) + 2;
}

bool arguments_parse(int argc, char **argv, struct arguments *arguments, struct error *error)
{
    *arguments = (struct arguments){0};
    while (optind < argc) {
        const char *word = argv[optind];
        int position = -1;
        int flag = getopt_long(argc, argv, "-:c:s:p:dh", flags, &position);
        if (is_abbreviated(word, position))
            flag = '?';
        if (flag == 'h' || flag == FLAG_VERSION) {
            arguments->command = flag == 'h' ? COMMAND_HELP : COMMAND_VERSION;
            return true;
        }
        if (!take_flag(arguments, flag, word, error))
            return false;
    }
    return check_together(arguments, error);
}
