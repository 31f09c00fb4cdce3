#include "cli/commands.h"

#include "io/output.h"

bool command_version(struct error *error)
{
    return output_write(VIEW("tap-gcs-files v" TAP_VERSION "\n"), error);
}

bool command_help(struct error *error)
{
    return output_write(
        VIEW("tap-gcs-files: a Singer tap for files in Google Cloud Storage or a local folder\n"
             "\n"
             "Usage:\n"
             "  tap-gcs-files --config FILE [--state FILE] [--catalog FILE]\n"
             "      Sync: print the rows of new files as Singer messages.\n"
             "  tap-gcs-files --config FILE --discover\n"
             "      Print the catalog.\n"
             "  tap-gcs-files --config FILE --test\n"
             "      Check sign-in, the listing and one record of each table.\n"
             "  tap-gcs-files reset --config FILE [--state FILE] [--table NAME]\n"
             "                      [--new-files-only | --skipped]\n"
             "      Print a state that reads everything again, only files written from\n"
             "      now on, or the skipped files again.\n"
             "\n"
             "Options:\n"
             "  -c, --config FILE   The settings. If repeated, later top-level keys win.\n"
             "  -s, --state FILE    Where to go on from: the state that the target printed.\n"
             "      --catalog FILE  Which streams and columns to sync (also --properties).\n"
             "      --version       Print the version.\n"
             "  -h, --help          Print this text.\n"
             "\n"
             "Example:\n"
             "  tap-gcs-files -c config.json -s state.json | target-duckdb -c db.json > new.json\n"
             "\n"
             "Exit codes: 0 success, 1 the run failed, 2 wrong usage, config, catalog or\n"
             "state, 128 and the signal's number after SIGTERM or SIGINT.\n"),
        error);
}
