#include "format/text/marks.h"

#include <endian.h>

#include "base/cpu.h"

#ifdef CPU_AVX2
#include <immintrin.h>
#endif

#define BLOCK_BYTES 64
#define EACH_BYTE 0x0101010101010101

void marks_init(struct marks *marks, struct view text, struct view kinds)
{
    marks->text = text;
    marks->start = marks->size = 0;
    memset(marks->kinds, kinds.data[0], MARKS_KINDS);
    memcpy(marks->kinds, kinds.data, kinds.size);
}

static inline void map_batch(struct marks *marks, size_t offset,
                             uint64_t (*find)(const char *block, const char *kinds))
{
    const char *batch = marks->text.data + offset;
    size_t size = size_min(marks->text.size - offset, MARKS_BATCH_BYTES);
    char kinds[MARKS_KINDS];
    memcpy(kinds, marks->kinds, sizeof kinds);
    marks->start = offset;
    marks->size = size;
    for (size_t i = 0; i < size / BLOCK_BYTES; i++)
        marks->words[i] = find(batch + i * BLOCK_BYTES, kinds);
    size_t tail_size = size % BLOCK_BYTES;
    if (tail_size) {
        char tail[BLOCK_BYTES] = {0};
        memcpy(tail, batch + size - tail_size, tail_size);
        marks->words[size / BLOCK_BYTES] = find(tail, kinds) & ~(UINT64_MAX << tail_size);
    }
}

/* Eight bytes at a time: adding to the low seven bits of a difference carries into its top bit
 * unless they are zero. */
static uint64_t find_portable(const char *block, const char *kinds)
{
    const uint64_t low = 0x7f * EACH_BYTE;
    uint64_t bits = 0;
    for (unsigned i = 0; i < BLOCK_BYTES; i += 8) {
        uint64_t word, plain = UINT64_MAX;
        memcpy(&word, block + i, sizeof word);
        for (size_t kind = 0; kind < MARKS_KINDS; kind++) {
            uint64_t difference = le64toh(word) ^ (unsigned char)kinds[kind] * (uint64_t)EACH_BYTE;
            plain &= ((difference & low) + low) | difference;
        }
        bits |= ((~plain >> 7 & EACH_BYTE) * 0x0102040810204080 >> 56) << i;
    }
    return bits;
}

#ifdef CPU_AVX2
CPU_AVX2 static inline uint64_t find_half_avx2(const char *half, const char *kinds)
{
    __m256i bytes = _mm256_loadu_si256((const void *)half);
    __m256i found = _mm256_setzero_si256();
#pragma GCC unroll 6
    for (size_t kind = 0; kind < MARKS_KINDS; kind++)
        found |= _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(kinds[kind]));
    return (uint32_t)_mm256_movemask_epi8(found);
}

CPU_AVX2 static inline uint64_t find_avx2(const char *block, const char *kinds)
{
    return find_half_avx2(block, kinds) | find_half_avx2(block + 32, kinds) << 32;
}

CPU_AVX2 __attribute__((flatten)) static void map_avx2(struct marks *marks, size_t offset)
{
    map_batch(marks, offset, find_avx2);
}
#endif

void marks_map(struct marks *marks, size_t offset)
{
#ifdef CPU_AVX2
    if (cpu_vectors >= VECTORS_AVX2) {
        map_avx2(marks, offset);
        return;
    }
#endif
    map_batch(marks, offset, find_portable);
}

size_t marks_count(struct marks *marks, size_t offset, size_t end)
{
    size_t count = 0;
    while (offset < end) {
        if (offset - marks->start >= marks->size)
            marks_map(marks, offset);
        size_t index = offset - marks->start;
        size_t width = size_min(64 - index % 64, end - offset);
        uint64_t bits = marks->words[index / 64] >> index % 64 << (64 - width);
        count += (size_t)__builtin_popcountll(bits);
        offset += width;
    }
    return count;
}
