#include "json/stops.h"

#include "base/cpu.h"

#ifdef CPU_AVX2
#include <immintrin.h>
#endif

#define BLOCK_BYTES 32

static inline void map_blocks(struct buffer *map, struct view text,
                              uint32_t (*find_stops)(const char *block))
{
    size_t blocks = text.size / BLOCK_BYTES;
    map->size = 0;
    char *out = buffer_reserve(map, (blocks + 1) * sizeof(uint32_t) + sizeof(uint64_t));
    for (size_t i = 0; i < blocks; i++) {
        uint32_t bits = htole32(find_stops(text.data + i * BLOCK_BYTES));
        memcpy(out + i * sizeof bits, &bits, sizeof bits);
    }
    size_t tail_size = text.size % BLOCK_BYTES;
    uint64_t bits = UINT64_MAX << tail_size;
    if (blocks) {
        bits |=
            (uint64_t)find_stops(text.data + text.size - BLOCK_BYTES) >> (BLOCK_BYTES - tail_size);
    } else if (tail_size) {
        char tail[BLOCK_BYTES] = {0};
        memcpy(tail, text.data, tail_size);
        bits |= find_stops(tail);
    }
    bits = htole64(bits);
    out += blocks * sizeof(uint32_t);
    memcpy(out, &bits, sizeof bits);
    memset(out + sizeof bits, 0xff, sizeof(uint32_t));
    map->size = (blocks + 1) * sizeof(uint32_t) + sizeof bits;
}

/* Eight bytes at a time: adding to the low seven bits of each carries into its top bit exactly
 * when it is not below the bound. */
static uint32_t find_stops_portable(const char *block)
{
    const uint64_t each = 0x0101010101010101;
    uint32_t bits = 0;
    for (unsigned i = 0; i < BLOCK_BYTES; i += 8) {
        uint64_t word;
        memcpy(&word, block + i, sizeof word);
        word = le64toh(word);
        uint64_t low = word & 0x7f * each;
        uint64_t plain = (low + 0x60 * each) & ((low ^ '"' * each) + 0x7f * each) &
                         ((low ^ '\\' * each) + 0x7f * each);
        uint64_t stops = (~(plain | word) >> 7) & each;
        bits |= (uint32_t)(stops * 0x0102040810204080 >> 56) << i;
    }
    return bits;
}

#ifdef CPU_AVX2
CPU_AVX2 static inline uint32_t find_stops_avx2(const char *block)
{
    __m256i bytes = _mm256_loadu_si256((const void *)block);
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')) |
        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')) |
        _mm256_cmpeq_epi8(bytes, _mm256_min_epu8(bytes, _mm256_set1_epi8(0x1f))));
}

CPU_AVX2 __attribute__((flatten)) static void map_avx2(struct buffer *map, struct view text)
{
    map_blocks(map, text, find_stops_avx2);
}
#endif

void stops_map(struct buffer *map, struct view text)
{
#ifdef CPU_AVX2
    if (cpu_vectors >= VECTORS_AVX2) {
        map_avx2(map, text);
        return;
    }
#endif
    map_blocks(map, text, find_stops_portable);
}
