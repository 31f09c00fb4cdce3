#include "cli/run/each_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "base/stop.h"
#include "io/file.h"
#include "io/output.h"

#define MOST_FILES 500

bool each_file_limit(struct tap *tap, struct error *error)
{
    if (json_object_get(tap->config, "firestore"))
        return error_set(error, ERROR_CONFIG,
                         "--each-file does not go with firestore, which has no files; give that a "
                         "config and a run of its own");
    for (size_t i = 0; i < tap->table_count; i++) {
        size_t *cap = &tap->tables[i].options.plan.max_files;
        *cap = *cap ? size_min(*cap, MOST_FILES) : MOST_FILES;
    }
    return true;
}

static void stop_holding(struct each_file *each)
{
    dup2(each->own_stdout, STDOUT_FILENO);
    close(each->own_stdout);
    close(each->held);
    each->held = -1;
}

/* The next file's STATE covers this file too, so none may follow unless this one is confirmed. */
static bool end_run(struct each_file *each, struct emitter *emitter, struct error *error)
{
    struct target *target = each->target;
    bool is_sent = emitter_send_state(emitter, error);
    if (!target_finish(target, error) || !is_sent)
        return error_prefix(error, "%s", each->name);
    return target->saved->is_trial || target_has_confirmed(target, emitter->state) ||
           error_set(error, ERROR_SYSTEM,
                     "%s: the target did not emit the last STATE, so the file may not be stored; "
                     "see its log above",
                     each->name);
}

static bool hand_over(struct each_file *each, struct emitter *emitter, const char *name,
                      struct error *error)
{
    if (each->held >= 0)
        stop_holding(each);
    else if (!end_run(each, emitter, error))
        return false;
    each->name = name;
    log_info("starting a target for %s", name);
    if (!stop_check(NULL, error) || !target_start(each->target, name, error))
        return false;
    emitter_free(emitter);
    emitter->has_sent_records = false;
    emitter_begin(emitter);
    return true;
}

static bool at_boundary(struct file_hook *hook, struct commit *commit, struct error *error)
{
    size_t count;
    const struct object *files = plan_files(commit->table->plan, &count);
    size_t done = commit_files_done(commit);
    if (count > MOST_FILES)
        return error_set(error, ERROR_LIMIT,
                         "the full refresh has %zu files, past the limit of %d for --each-file; "
                         "choose a cursor, or leave out --each-file",
                         count, MOST_FILES);
    if (done == count)
        return count > 0 || commit_send_schemas(commit, error);
    if (done > 0)
        commit_bookmark(commit);
    commit->emitter->has_lost_rows =
        !hand_over((struct each_file *)hook, commit->emitter, files[done].name, error);
    return !commit->emitter->has_lost_rows && commit_send_schemas(commit, error);
}

static bool fail(struct error *error)
{
    return error_set(
        error, ERROR_SYSTEM,
        "cannot hold the first messages: %s; raise the limits on open files and memory",
        strerror(errno));
}

bool each_file_begin(struct each_file *each, struct target *target, struct error *error)
{
    *each = (struct each_file){.hook = {at_boundary},
                               .target = target,
                               .own_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
                               .held = memfd_create("messages", MFD_CLOEXEC)};
    return (each->own_stdout >= 0 && dup2(each->held, STDOUT_FILENO) >= 0) || fail(error);
}

bool each_file_end(struct each_file *each, bool has_synced, struct error *error)
{
    if (each->held < 0)
        return true;
    struct buffer messages = {0};
    size_t size = (size_t)lseek(each->held, 0, SEEK_END);
    bool is_read = file_read_at(each->held, 0, size, &messages) || fail(error);
    stop_holding(each);
    /* An empty run says that nothing is new, which a listing that failed cannot know. */
    bool is_sent = is_read && (!has_synced || (target_start(each->target, "", error) &&
                                               output_write(buffer_view(&messages), error)));
    buffer_free(&messages);
    return is_sent;
}
