#include "io/random_input.h"

#include "base/limits.h"

#define IN_MEMORY_BYTES (16 * MIB)

static bool read_spool(struct random_input *input, uint64_t offset, size_t count,
                       struct buffer *out, struct error *error)
{
    return spool_read(&((struct spooled_input *)input)->spool, offset, count, out, error);
}

bool spooled_input_fill(struct spooled_input *spooled, struct input *stream, struct error *error)
{
    spooled->spool.memory_limit = IN_MEMORY_BYTES;
    struct view bytes;
    do {
        if (!input_peek(stream, 1, &bytes, error) || !spool_append(&spooled->spool, bytes, error))
            return false;
        input_consume(stream, bytes.size);
    } while (bytes.size);
    spooled->input = (struct random_input){.size = spooled->spool.size, .read = read_spool};
    return true;
}

void spooled_input_free(struct spooled_input *spooled)
{
    spool_free(&spooled->spool);
}
