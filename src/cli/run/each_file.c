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

static bool fail_to_hold(struct error *error)
{
    return error_set(
        error, ERROR_SYSTEM,
        "cannot hold the first messages: %s; raise the limits on open files and memory",
        strerror(errno));
}

static void stop_holding(struct each_file *each)
{
    dup2(each->own_stdout, STDOUT_FILENO);
    close(each->own_stdout);
    close(each->held);
    each->held = -1;
}

static bool start_target(struct each_file *each, const char *name, struct error *error)
{
    if (*name)
        log_info("starting a target for %s", name);
    return stop_check(NULL, error) && target_start(each->target, name, error);
}

/* It gets what the sync has written so far: the schemas of tables without a new file. */
static bool start_first_target(struct each_file *each, const char *name, struct error *error)
{
    struct buffer messages = {0};
    size_t size = (size_t)lseek(each->held, 0, SEEK_END);
    bool is_read = file_read_at(each->held, 0, size, &messages) || fail_to_hold(error);
    stop_holding(each);
    bool is_sent =
        is_read && start_target(each, name, error) && output_write(buffer_view(&messages), error);
    buffer_free(&messages);
    return is_sent;
}

static bool finish_target(struct each_file *each, struct emitter *emitter, struct error *error)
{
    bool is_sent = emitter_send_state(emitter, error);
    const json_t *owed = emitter->has_sent_records ? emitter->state : NULL;
    return target_finish(each->target, owed, error) && is_sent;
}

static bool hand_over(struct each_file *each, struct emitter *emitter, const char *name,
                      struct error *error)
{
    bool has_started = each->held >= 0
                           ? start_first_target(each, name, error)
                           : finish_target(each, emitter, error) && start_target(each, name, error);
    emitter_free(emitter);
    emitter->has_sent_records = false;
    emitter->has_lost_rows = !has_started; /* which ends the sync without another message */
    if (has_started)
        emitter_begin(emitter);
    return has_started;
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
    return hand_over((struct each_file *)hook, commit->emitter, files[done].name, error) &&
           commit_send_schemas(commit, error);
}

bool each_file_begin(struct each_file *each, struct target *target, struct error *error)
{
    *each = (struct each_file){.hook = {at_boundary},
                               .target = target,
                               .own_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
                               .held = memfd_create("messages", MFD_CLOEXEC)};
    return (each->own_stdout >= 0 && dup2(each->held, STDOUT_FILENO) >= 0) || fail_to_hold(error);
}

bool each_file_end(struct each_file *each, bool has_synced, struct error *error)
{
    if (each->held < 0)
        return true;
    /* An empty run says that nothing is new, which a listing that failed cannot know. */
    if (has_synced)
        return start_first_target(each, "", error);
    stop_holding(each);
    return true;
}
