#include "cli/commands.h"

#include "cli/document.h"
#include "singer/state.h"

static bool reset_table(struct tap *tap, struct table *table, enum reset_kind kind,
                        struct error *error)
{
    if (!tap_resume_table(tap, table, kind != RESET_EVERYTHING, error))
        return false;
    if (kind == RESET_EVERYTHING)
        plan_replace(table->plan, state_bookmark(tap->state, table_name(table)));
    if (!plan_reset(table->plan, kind, error))
        return error_prefix(error, "%s", table_name(table));
    state_set_bookmark(tap->state, table_name(table), plan_bookmark(table->plan));
    return true;
}

bool command_reset(struct tap *tap, const struct arguments *arguments, struct error *error)
{
    enum reset_kind kind = arguments->skipped ? RESET_SKIPPED : RESET_EVERYTHING;
    if (arguments->new_files_only)
        kind = RESET_NEW_FILES_ONLY;
    if (!tap_load_state(tap, arguments->state, error) || !tap_open_store(tap, error))
        return false;

    size_t count = 0;
    for (struct table *table = tap->tables; table < tap->tables + tap->table_count; table++) {
        if (arguments->table && strcmp(arguments->table, table_name(table)) != 0)
            continue;
        if (!reset_table(tap, table, kind, error))
            return false;
        count++;
    }
    if (count == 0)
        return tap_refuse_table(tap, arguments->table, error);
    return document_print(tap->state, false, error);
}
