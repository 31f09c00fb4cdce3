#include "base/digest_queue.h"

#include <stdlib.h>

#include "base/cpu.h"

#ifdef CPU_AVX512
#include <endian.h>
#include <immintrin.h>

#include "base/memory.h"

#define LANES 16
#define ALL_LANES 0xffff
#define BLOCK_BYTES ((size_t)64)
#define LANE_BYTES (129 * BLOCK_BYTES) /* odd, so that lanes do not share cache sets */
#define LEAST_PADDING 9
#define LONGEST_TEXT (LANE_BYTES - LEAST_PADDING)

/* A word of each lane. */
typedef uint32_t words __attribute__((vector_size(4 * LANES), aligned(4)));

struct digest_lanes {
    _Alignas(BLOCK_BYTES) char texts[LANES][LANE_BYTES]; /* padded */
    words states[8];
    words next, end; /* offsets in `texts` */
    size_t offsets[LANES];
    __mmask16 busy, fresh;
};

/* FIPS 180-4, sections 4.2.2 and 5.3.3. */
static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};
static const uint32_t first_state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                        0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

#define BYTE_SWAP _mm512_set4_epi32(0x0c0d0e0f, 0x08090a0b, 0x04050607, 0x00010203)
#define ROTATE(x, bits) ((x) >> (bits) | (x) << (32 - (bits)))
#define LOGIC(a, b, c, table) \
    (words) _mm512_ternarylogic_epi32((__m512i)(a), (__m512i)(b), (__m512i)(c), table)
#define PARITY(a, b, c) LOGIC(a, b, c, 0x96)
#define CHOICE(a, b, c) LOGIC(a, b, c, 0xca)
#define MAJORITY(a, b, c) LOGIC(a, b, c, 0xe8)

/* Turns each lane's next block into sixteen words of all lanes. Zipping the first half of the rows
 * with the second, four times over, transposes them. */
CPU_AVX512 static inline void load_blocks(const struct digest_lanes *lanes, words rows[16])
{
    const words low = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++)
        rows[i] = (words)_mm512_shuffle_epi8(_mm512_loadu_si512(lanes->texts[i] + lanes->next[i]),
                                             BYTE_SWAP);
#pragma GCC unroll 4
    for (size_t step = 0; step < 4; step++) {
        words zipped[16];
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++)
            zipped[i] = (words)_mm512_permutex2var_epi32(
                (__m512i)rows[i / 2], (__m512i)(i % 2 ? low + 8 : low), (__m512i)rows[i / 2 + 8]);
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++)
            rows[i] = zipped[i];
    }
}

/* Section 6.2.2, with the working variables a to h in a ring that turns once a round. */
CPU_AVX512 static inline void compress(words states[8], words schedule[16])
{
    words ring[8];
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++)
        ring[i] = states[i];
#pragma GCC unroll 64
    for (size_t t = 0; t < 64; t++) {
        if (t >= 16) {
            words x = schedule[(t - 15) % 16];
            words y = schedule[(t - 2) % 16];
            schedule[t % 16] += PARITY(ROTATE(x, 7), ROTATE(x, 18), x >> 3) +
                                schedule[(t - 7) % 16] +
                                PARITY(ROTATE(y, 17), ROTATE(y, 19), y >> 10);
        }
        words a = ring[(0 - t) % 8];
        words e = ring[(4 - t) % 8];
        words sum = ring[(7 - t) % 8] + round_constants[t] + schedule[t % 16] +
                    CHOICE(e, ring[(5 - t) % 8], ring[(6 - t) % 8]) +
                    PARITY(ROTATE(e, 6), ROTATE(e, 11), ROTATE(e, 25));
        ring[(3 - t) % 8] += sum;
        ring[(7 - t) % 8] = sum + MAJORITY(a, ring[(1 - t) % 8], ring[(2 - t) % 8]) +
                            PARITY(ROTATE(a, 2), ROTATE(a, 13), ROTATE(a, 22));
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++)
        states[i] += ring[i];
}

CPU_AVX512 static inline void write_hex(const struct digest_lanes *lanes, size_t lane, char *hex)
{
    __m256i state = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++)
        state = _mm256_mask_set1_epi32(state, (__mmask8)(1 << i), (int)lanes->states[i][lane]);
    __m512i bytes =
        _mm512_cvtepu8_epi16(_mm256_shuffle_epi8(state, _mm512_castsi512_si256(BYTE_SWAP)));
    __m512i nibbles =
        (_mm512_srli_epi16(bytes, 4) | _mm512_slli_epi16(bytes, 8)) & _mm512_set1_epi8(15);
    __m512i digits = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)"0123456789abcdef"));
    _mm512_storeu_si512(hex, _mm512_shuffle_epi8(digits, nibbles));
}

/* Runs until a lane's text ends. Idle lanes hash whatever they hold. */
CPU_AVX512 static void free_a_lane(struct digest_lanes *lanes, struct buffer *out)
{
    for (size_t i = 0; i < 8; i++)
        lanes->states[i] = (words)_mm512_mask_set1_epi32((__m512i)lanes->states[i], lanes->fresh,
                                                         (int)first_state[i]);
    lanes->fresh = 0;
    unsigned ended = 0;
    while (!ended) {
        words schedule[16];
        load_blocks(lanes, schedule);
        __m512i next = (__m512i)lanes->next;
        next = _mm512_mask_add_epi32(next, lanes->busy, next, _mm512_set1_epi32(BLOCK_BYTES));
        ended = _mm512_mask_cmpeq_epi32_mask(lanes->busy, next, (__m512i)lanes->end);
        lanes->next = (words)_mm512_maskz_mov_epi32((__mmask16)~ended, next);
        compress(lanes->states, schedule);
    }
    lanes->busy &= (__mmask16)~ended;
    for (; ended; ended &= ended - 1) {
        size_t lane = (size_t)__builtin_ctz(ended);
        write_hex(lanes, lane, out->data + lanes->offsets[lane]);
    }
}

CPU_AVX512 static void fill_a_lane(struct digest_lanes *lanes, struct view text, size_t offset)
{
    size_t lane = (size_t)__builtin_ctz(~(unsigned)lanes->busy);
    char *padded = lanes->texts[lane];
    size_t whole = text.size - text.size % BLOCK_BYTES;
    size_t size = (text.size + LEAST_PADDING + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    for (size_t at = 0; at < whole; at += BLOCK_BYTES)
        _mm512_storeu_si512(padded + at, _mm512_loadu_si512(text.data + at));
    uint64_t end = (uint64_t)1 << (text.size - whole);
    _mm512_storeu_si512(padded + size - BLOCK_BYTES, _mm512_setzero_si512());
    _mm512_storeu_si512(padded + whole,
                        _mm512_mask_loadu_epi8(_mm512_maskz_set1_epi8(end, (char)0x80), end - 1,
                                               text.data + whole));
    uint64_t bits = htobe64((uint64_t)text.size * 8);
    memcpy(padded + size - sizeof bits, &bits, sizeof bits);

    lanes->end[lane] = (uint32_t)size;
    lanes->offsets[lane] = offset;
    lanes->busy |= (__mmask16)(1 << lane);
    lanes->fresh |= (__mmask16)(1 << lane);
}
#endif

void digest_queue_add(struct digest_queue *queue, struct view text, struct buffer *out,
                      size_t offset)
{
#ifdef CPU_AVX512
    if (text.size && text.size <= LONGEST_TEXT && cpu_vectors == VECTORS_AVX512) {
        if (!queue->lanes) {
            queue->lanes = memory_require(aligned_alloc(BLOCK_BYTES, sizeof *queue->lanes));
            memset(queue->lanes, 0, sizeof *queue->lanes);
        }
        if (queue->lanes->busy == ALL_LANES)
            free_a_lane(queue->lanes, out);
        fill_a_lane(queue->lanes, text, offset);
        return;
    }
#endif
    (void)queue;
    sha256_hex(text, out->data + offset);
}

void digest_queue_flush(struct digest_queue *queue, struct buffer *out)
{
#ifdef CPU_AVX512
    while (queue->lanes && queue->lanes->busy)
        free_a_lane(queue->lanes, out);
#endif
    (void)queue;
    (void)out;
}

void digest_queue_free(struct digest_queue *queue)
{
    free(queue->lanes);
    queue->lanes = NULL;
}
