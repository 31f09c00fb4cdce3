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

bool emitter_send_records(struct emitter *emitter, struct view lines, struct error *error)
{
    if (lines.size == 0)
        return true;
    if (emitter->receiver) {
        emitter->receiver->take_records(emitter->receiver, lines);
        return true;
    }
    /* target-duckdb takes the first STATE as already flushed, so that one must claim nothing new.
     */
    if (!emitter->has_sent_records && !send_and_free(&emitter->incoming, error))
        return false;
    emitter->has_sent_records = true;
    return output_write_until_stopped(lines, error);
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
    emitter_free(emitter);
    struct buffer line = {0};
    message_write_state(&line, emitter->state);
    size_t size = line.size;
    bool is_sent = send_and_free(&line, error);
    schedule_checkpoint(emitter, size);
    return is_sent;
}
