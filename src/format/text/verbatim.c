#include "format/text/verbatim.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "format/text/cutter.h"

struct verbatim {
    struct cutting cutting;
    char problem[64];
};

struct decoder *verbatim_new(void)
{
    return memory_new(1, sizeof(struct verbatim));
}

void verbatim_free(struct decoder *decoder)
{
    free(decoder);
}

void verbatim_decode(struct decoder *decoder, const struct reader *reader,
                     const struct chunk *chunk)
{
    ((struct verbatim *)decoder)->cutting = cutting_of((const struct cutter *)reader, chunk);
}

enum step verbatim_next(struct decoder *decoder, size_t allowance, struct row *row,
                        struct error *error)
{
    (void)error;
    struct verbatim *verbatim = (struct verbatim *)decoder;
    struct cutting *cutting = &verbatim->cutting;
    if (cutting->next == cutting->end)
        return STEP_END;
    /* What is made of a record is at least as large, so large ones wait for their turn. */
    if (cutting->next->size > allowance)
        return STEP_DEFERRED;
    struct span span = *cutting->next++;
    *row = (struct row){.number = cutting->row++, .original = span_text(span, cutting->text)};
    if (span.flags & SPAN_BAD_LINE) {
        snprintf(verbatim->problem, sizeof verbatim->problem, "line %" PRIu64 " is damaged",
                 cutting_line(cutting, span.start));
        row->problem = verbatim->problem;
    }
    return STEP_ITEM;
}
