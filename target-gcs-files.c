/* target-gcs-files: a Singer target for Google Cloud Storage. See docs/target.md. */

#include "base/log.h"
#include "base/memory.h"
#include "base/stop.h"
#include "cli/commands.h"
#include "cli/target/load.h"
#include "cli/target/usage.h"

static bool run(const struct arguments *arguments, struct error *error)
{
    switch (arguments->command) {
    case COMMAND_HELP:
        return usage_print(error);
    case COMMAND_VERSION:
        return command_version(&target_program, error);
    case COMMAND_ABOUT:
        return command_about(&target_program, arguments->format, error);
    default:
        return command_load(arguments, error);
    }
}

int main(int argc, char **argv)
{
    memory_prepare();
    stop_catch_signals();
    log_set_program(target_program.name);

    struct arguments arguments;
    struct error error = {0};
    bool has_succeeded = usage_parse(argc, argv, &arguments, &error) && run(&arguments, &error);
    return program_end(has_succeeded, &error);
}
