#include "sync/emitter.h"

#include "base/limits.h"
#include "base/timestamp.h"
#include "io/output.h"
#include "singer/message.h"

/* Orchestrators store every STATE, so a large one is sent less often. */
static void schedule_checkpoint(struct emitter *emitter, size_t state_bytes)
{
    emitter->next_checkpoint =
        timestamp_monotonic() + 30 * SECOND * (int64_t)(1 + state_bytes / MIB);
}

void emitter_begin(struct emitter *emitter)
{
    output_prepare();
    if (emitter->sends_states)
        message_write_state(&emitter->incoming, emitter->state);
    schedule_checkpoint(emitter, emitter->incoming.size);
}

void emitter_free(struct emitter *emitter)
{
    buffer_free(&emitter->incoming);
}

bool emitter_is_broken(const struct emitter *emitter)
{
    return emitter->has_lost_rows || output_is_broken();
}

static bool send_and_free(struct buffer *line, struct error *error)
{
    bool is_sent = output_write(buffer_view(line), error);
    buffer_free(line);
    return is_sent;
}

bool emitter_send_schema(struct emitter *emitter, const struct stream *stream, struct error *error)
{
    if (emitter->receiver) {
        emitter->receiver->take_stream(emitter->receiver, stream);
        return true;
    }
    struct buffer line = {0};
    message_write_schema(&line, stream);
    return send_and_free(&line, error);
}

/* target-duckdb takes the first STATE as already flushed, so that one must claim nothing new. */
static bool begin_records(struct emitter *emitter, struct error *error)
{
    bool is_first = !emitter->has_sent_records;
    emitter->has_sent_records = true;
    return !is_first || send_and_free(&emitter->incoming, error);
}

bool emitter_send_records(struct emitter *emitter, struct view lines, struct error *error)
{
    if (lines.size && emitter->receiver)
        emitter->receiver->take_records(emitter->receiver, lines);
    return lines.size == 0 || emitter->receiver ||
           (begin_records(emitter, error) && output_write_until_stopped(lines, error));
}

/* A batch that fails takes with it rows of files that count as read, so no STATE may follow. */
static bool announce_batches(struct emitter *emitter, bool are_written, struct buffer *messages,
                             struct error *error)
{
    emitter->has_lost_rows = !are_written;
    if (!are_written)
        messages->size = 0;
    return send_and_free(messages, error) && are_written;
}

static bool flush_batch(struct emitter *emitter, struct error *error)
{
    struct buffer messages = {0};
    return !emitter->batch || emitter_is_broken(emitter) ||
           announce_batches(emitter, batch_flush(emitter->batch, &messages, error), &messages,
                            error);
}

void emitter_begin_batches(struct emitter *emitter, const struct batch_options *options,
                           const struct stream *stream)
{
    emitter->batch = batch_new(options, stream->name);
}

bool emitter_end_batches(struct emitter *emitter, struct error *error)
{
    bool is_flushed = flush_batch(emitter, error);
    batch_free(emitter->batch);
    emitter->batch = NULL;
    return is_flushed;
}

bool emitter_send_rows(struct emitter *emitter, struct view lines, struct error *error)
{
    if (!emitter->batch || lines.size == 0)
        return emitter_send_records(emitter, lines, error);
    struct buffer messages = {0};
    return begin_records(emitter, error) &&
           announce_batches(emitter, batch_add(emitter->batch, lines, &messages, error), &messages,
                            error);
}

bool emitter_activate_version(const struct stream *stream, struct error *error)
{
    struct buffer line = {0};
    message_write_activate_version(&line, stream);
    return send_and_free(&line, error);
}

bool emitter_wants_checkpoint(const struct emitter *emitter)
{
    return emitter->sends_states && emitter->has_sent_records &&
           timestamp_monotonic() >= emitter->next_checkpoint;
}

bool emitter_send_state(struct emitter *emitter, struct error *error)
{
    if (!emitter->sends_states)
        return true;
    if (!flush_batch(emitter, error))
        return false;
    emitter_free(emitter);
    struct buffer line = {0};
    message_write_state(&line, emitter->state);
    size_t size = line.size;
    bool is_sent = send_and_free(&line, error);
    schedule_checkpoint(emitter, size);
    return is_sent;
}
