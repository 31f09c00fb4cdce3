#include "sync/sync.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/stop.h"
#include "base/timestamp.h"
#include "record/settle.h"
#include "singer/metric.h"
#include "singer/state.h"

struct run {
    struct store *store;
    const struct sync_options *options;
    struct emitter emitter;
    int64_t deadline;
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void log_summary(const struct commit *commit, size_t left)
{
    struct buffer text = {0};
    buffer_format(&text, "%" PRIu64 " row%s from %zu file%s", commit->rows, plural(commit->rows),
                  commit->files_read, plural(commit->files_read));
    if (commit->bad_records)
        buffer_format(&text, ", %" PRIu64 " bad record%s", commit->bad_records,
                      plural(commit->bad_records));
    if (commit->files_skipped)
        buffer_format(&text, ", %zu skipped", commit->files_skipped);
    if (commit->files_gone)
        buffer_format(&text, ", %zu gone", commit->files_gone);
    if (left)
        buffer_format(&text, ", %zu left for the next run", left);
    log_info("%s: %s", table_name(commit->table), buffer_text(&text));
    buffer_free(&text);
}

/* An incremental table goes on next time, but a full refresh would start over. */
static bool run_out_of_time(const struct table *table, struct error *error)
{
    if (plan_is_full_refresh(table->plan))
        return error_set(error, ERROR_LIMIT,
                         "max_run_time ended the run before the full refresh was complete; raise "
                         "it, or choose a cursor");
    log_info("%s: max_run_time has passed; the next run goes on from here", table_name(table));
    return true;
}

/* It makes the target drop every row that this run did not send, so any doubt holds it back. */
static bool activate_version(const struct commit *commit, struct error *error)
{
    const struct stream *stream = &commit->table->shape.stream;
    if (!stream->version)
        return true;
    if (commit->files_read && commit->files_read == commit_files_done(commit) &&
        !commit->owes_schema)
        return emitter_activate_version(stream, error);
    log_warning("%s: older rows stay in the destination, since %s", stream->name,
                commit->files_read < commit_files_done(commit) ? "not every file was read"
                                                               : "there was nothing to read");
    return true;
}

static bool finish_table(struct commit *commit, struct error *error)
{
    const struct table *table = commit->table;
    size_t count;
    plan_files(table->plan, &count);
    size_t unread = count - commit_files_done(commit);
    commit_bookmark(commit);
    if (!commit->trial_rows)
        log_summary(commit, unread + plan_backlog(table->plan));
    if (commit->error.kind != ERROR_NONE)
        return error_set(error, commit->error.kind, "%s", commit->error.message);
    if (commit->trial_rows) {
        if (commit->rows == 0 && commit->files_read == 0 && count)
            return error_set(error, ERROR_DATA,
                             "none of its files could be read; see the warnings");
        log_write(commit->emitter->receiver ? LOG_DEBUG : LOG_INFO, "%s: passed; %s",
                  table_name(table),
                  commit->rows ? "listed the files and read a record" : "no record to read yet");
        return true;
    }
    return unread ? run_out_of_time(table, error) : activate_version(commit, error);
}

static bool sync_table(struct run *run, struct table *table, struct error *error)
{
    if (!table_list(table, run->store, error)) {
        plan_abandon(table->plan);
        state_set_bookmark(run->emitter.state, table_name(table), plan_bookmark(table->plan));
        return false;
    }
    const struct sync_options *options = run->options;
    struct commit commit = {
        .table = table,
        .emitter = &run->emitter,
        .deadline = run->deadline,
        .trial_rows = options->trial_rows,
        /* A target would keep the type that it is first told for the key, even a guessed one. */
        .owes_schema = settle_has_assumed_key(&table->shape),
        .file_hook = options->file_hook,
    };
    if (commit.file_hook ? !commit.file_hook->at_boundary(commit.file_hook, &commit, error)
                         : !commit_send_schemas(&commit, error))
        return false;
    if (options->activates_versions && plan_is_full_refresh(table->plan) && !options->trial_rows)
        table->shape.stream.version = table->options.plan.run_started / MILLISECOND;
    if (options->batches.root && !options->trial_rows)
        emitter_begin_batches(&run->emitter, &options->batches, &table->shape.stream);
    pipeline_run(run->store, &run->options->pipeline, &commit);
    commit_free(&commit);
    emitter_end_batches(&run->emitter, &commit.error);
    return finish_table(&commit, error);
}

static bool time_table(struct run *run, struct table *table, struct error *error)
{
    int64_t start = timestamp_monotonic();
    bool has_succeeded = sync_table(run, table, error);
    metric_time("sync_duration", table_name(table), timestamp_monotonic() - start, has_succeeded);
    return has_succeeded;
}

struct turn {
    struct table *table;
    int64_t last_served;
};

static int compare_turns(const void *left, const void *right)
{
    const struct turn *a = left;
    const struct turn *b = right;
    if (a->last_served != b->last_served)
        return a->last_served < b->last_served ? -1 : 1;
    return (a->table > b->table) - (a->table < b->table);
}

/* In the config's order; but when time may run out, the table served longest ago goes first. */
static size_t order_turns(const struct run *run, struct table *tables, size_t table_count,
                          struct turn *turns)
{
    size_t count = 0;
    for (struct table *table = tables; table < tables + table_count; table++) {
        if (table->shape.stream.is_selected)
            turns[count++] = (struct turn){
                table, run->deadline == NO_DEADLINE ? 0 : plan_last_served(table->plan)};
    }
    qsort(turns, count, sizeof *turns, compare_turns);
    return count;
}

enum error_kind sync_run(struct store *store, struct table *tables, size_t table_count,
                         json_t *state, const struct sync_options *options)
{
    bool has_deadline = options->max_run_time && !options->trial_rows;
    struct run run = {
        .store = store,
        .options = options,
        .emitter = {.receiver = options->receiver,
                    .state = state,
                    .sends_states = !options->trial_rows},
        .deadline = has_deadline ? timestamp_monotonic() + options->max_run_time : NO_DEADLINE,
    };
    emitter_begin(&run.emitter);
    struct turn *turns = memory_new(table_count, sizeof *turns);
    size_t turn_count = order_turns(&run, tables, table_count, turns);
    if (turn_count == 0)
        log_warning("the catalog selects no table");

    enum error_kind failure = ERROR_NONE;
    struct error error;
    for (size_t i = 0; i < turn_count && !stop_signal() && !emitter_is_broken(&run.emitter); i++) {
        struct table *table = turns[i].table;
        bool is_late = i > 0 && timestamp_monotonic() >= run.deadline;
        if (is_late ? run_out_of_time(table, &error) : time_table(&run, table, &error))
            continue;
        failure = failure == ERROR_CONFIG ? failure : error.kind;
        if (error.kind != ERROR_INTERRUPTED)
            log_error("%s: %s", table_name(table), error.message);
    }
    if (!emitter_is_broken(&run.emitter) && !emitter_send_state(&run.emitter, &error)) {
        failure = error.kind;
        log_error("%s", error.message);
    }
    if (!stop_check(NULL, &error))
        log_warning("%s; the next run goes on from the last STATE", error.message);
    emitter_free(&run.emitter);
    free(turns);
    return failure;
}
