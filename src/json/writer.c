#include "json/writer.h"

#include "base/cpu.h"

#ifdef CPU_AVX2
#include <immintrin.h>
#endif

/* Room is reserved for the worst case, so a long text goes in pieces. */
#define PIECE_BYTES 4096
#define VECTOR_SLACK 128

static char *escape_bytes(char *out, const char *in, const char *end)
{
    static const char short_forms[0x20] = {
        ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    for (; in < end; in++) {
        unsigned char byte = (unsigned char)*in;
        if (byte >= 0x20) {
            *out = '\\';
            out += byte == '"' || byte == '\\';
            *out++ = *in;
        } else if (short_forms[byte]) {
            *out++ = '\\';
            *out++ = short_forms[byte];
        } else {
            out = mempcpy(out, "\\u00", 4);
            *out++ = (char)('0' + (byte >> 4));
            *out++ = "0123456789abcdef"[byte & 15];
        }
    }
    return out;
}

#ifdef CPU_AVX2
/* JSON inside a string has a quote every few bytes, too often for find-next to pay. Instead, for
 * each set of marked bytes among eight, a shuffle spreads them out and puts a backslash (byte 8
 * of the source) before each marked one. */
static unsigned char spreads[256][16] __attribute__((aligned(16)));

__attribute__((constructor)) static void make_spreads(void)
{
    for (unsigned marks = 0; marks < 256; marks++) {
        unsigned char *next = spreads[marks];
        for (unsigned char i = 0; i < 8; i++) {
            if (marks >> i & 1)
                *next++ = 8;
            *next++ = i;
        }
    }
}

CPU_AVX2 static inline char *spread_eight(char *out, const char *in, unsigned marks)
{
    __m128i source = _mm_unpacklo_epi64(_mm_loadl_epi64((const void *)in), _mm_set1_epi8('\\'));
    _mm_storeu_si128((void *)out, _mm_shuffle_epi8(source, _mm_load_si128((void *)spreads[marks])));
    return out + 8 + __builtin_popcount(marks);
}

CPU_AVX2 static inline unsigned find_marks(__m256i block)
{
    return (unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi8(block, _mm256_set1_epi8('"')) |
                                          _mm256_cmpeq_epi8(block, _mm256_set1_epi8('\\')));
}

CPU_AVX2 static inline unsigned find_controls(__m256i block)
{
    __m256i capped = _mm256_min_epu8(block, _mm256_set1_epi8(0x1f));
    return (unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi8(block, capped));
}

CPU_AVX2 static char *escape_avx2(char *out, const char *in, const char *end)
{
    for (; end - in >= 32; in += 32) {
        __m256i block = _mm256_loadu_si256((const void *)in);
        if (find_controls(block)) {
            out = escape_bytes(out, in, in + 32);
            continue;
        }
        unsigned marks = find_marks(block);
        out = spread_eight(out, in, marks & 0xff);
        out = spread_eight(out, in + 8, marks >> 8 & 0xff);
        out = spread_eight(out, in + 16, marks >> 16 & 0xff);
        out = spread_eight(out, in + 24, marks >> 24);
    }
    for (; end - in >= 8; in += 8) {
        __m256i block = _mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)in));
        out = find_controls(block) ? escape_bytes(out, in, in + 8)
                                   : spread_eight(out, in, find_marks(block) & 0xff);
    }
    return escape_bytes(out, in, end);
}

/* Gives each of 32 bytes a backslash, and then drops those that are not wanted. */
CPU_AVX512 static inline char *spread_half(char *out, __m256i half, uint32_t marks)
{
    const uint64_t even = 0x5555555555555555;
    __m512i pairs = _mm512_slli_epi16(_mm512_cvtepu8_epi16(half), 8) | _mm512_set1_epi16('\\');
    _mm512_storeu_si512(out, _mm512_maskz_compress_epi8(_pdep_u64(marks, even) | ~even, pairs));
    return out + 32 + __builtin_popcount(marks);
}

CPU_AVX512 static char *escape_avx512(char *out, const char *in, const char *end)
{
    for (size_t size; (size = size_min((size_t)(end - in), 64)); in += size) {
        uint64_t present = _bzhi_u64(UINT64_MAX, (unsigned)size);
        __m512i block = _mm512_maskz_loadu_epi8(present, in);
        if (_mm512_mask_cmplt_epu8_mask(present, block, _mm512_set1_epi8(' '))) {
            out = escape_bytes(out, in, in + size);
            continue;
        }
        uint64_t marks = _mm512_cmpeq_epi8_mask(block, _mm512_set1_epi8('"')) |
                         _mm512_cmpeq_epi8_mask(block, _mm512_set1_epi8('\\'));
        out = spread_half(out, _mm512_castsi512_si256(block), (uint32_t)marks);
        out = spread_half(out, _mm512_extracti64x4_epi64(block, 1), (uint32_t)(marks >> 32));
        out -= 64 - size;
    }
    return out;
}
#endif

static inline void write_pieces(struct buffer *out, struct view text,
                                char *(*escape)(char *, const char *, const char *))
{
    while (text.size) {
        size_t size = size_min(text.size, PIECE_BYTES);
        char *start = buffer_reserve(out, size * JSON_MOST_GROWTH + VECTOR_SLACK);
        out->size += (size_t)(escape(start, text.data, text.data + size) - start);
        text = view_after(text, size);
    }
}

size_t json_escaped_size(struct view text)
{
    char piece[PIECE_BYTES * JSON_MOST_GROWTH];
    size_t total = 0;
    for (size_t size; (size = size_min(text.size, PIECE_BYTES)); text = view_after(text, size))
        total += (size_t)(escape_bytes(piece, text.data, text.data + size) - piece);
    return total;
}

void json_write_escaped(struct buffer *out, struct view text)
{
#ifdef CPU_AVX2
    if (cpu_vectors == VECTORS_AVX512) {
        write_pieces(out, text, escape_avx512);
        return;
    }
    if (cpu_vectors >= VECTORS_AVX2) {
        write_pieces(out, text, escape_avx2);
        return;
    }
#endif
    write_pieces(out, text, escape_bytes);
}
