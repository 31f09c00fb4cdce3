/* cmocka, with what it needs before it, and seeded chance. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "base/cpu.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A test that runs once with each kind of vectors that this processor has, and once with none. */
#define VECTOR_TEST(name)              \
    static void name##_once(void);     \
    TEST(name)                         \
    {                                  \
        with_all_vectors(name##_once); \
    }                                  \
    static void name##_once(void)

static inline void with_all_vectors(void (*test)(void))
{
    enum vectors widest = cpu_vectors;
    for (unsigned vectors = VECTORS_NONE; vectors <= widest; vectors++) {
        cpu_vectors = (enum vectors)vectors;
        test();
    }
}

static inline size_t chance_below(uint64_t *seed, size_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % bound;
}

/* Replaces `text` with up to `most` of the pieces, in any order. */
static inline void chance_text(uint64_t *seed, const char *const *pieces, size_t piece_count,
                               size_t most, struct buffer *text)
{
    text->size = 0;
    for (size_t count = chance_below(seed, most + 1); count > 0; count--) {
        const char *piece = pieces[chance_below(seed, piece_count)];
        buffer_append(text, (struct view){piece, size_max(strlen(piece), 1)});
    }
}
