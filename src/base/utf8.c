#include "base/utf8.h"

#include "base/cpu.h"

#ifdef CPU_AVX2
#include <immintrin.h>
#endif

size_t utf8_decode(struct view text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (text.size == 0)
        return 0;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    size_t width = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || width > text.size)
        return 0;
    uint32_t value = bytes[0] & (0x7fU >> width);
    for (size_t i = 1; i < width; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[width] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    *code_point = value;
    return width;
}

void utf8_append(struct buffer *out, uint32_t code_point)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t width = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    char *bytes = buffer_reserve(out, width);
    for (size_t i = width - 1; i > 0; i--, code_point >>= 6)
        bytes[i] = (char)(0x80 | (code_point & 0x3f));
    bytes[0] = (char)(lead[width] | code_point);
    out->size += width;
}

void utf8_append_repaired(struct buffer *out, struct view text)
{
    while (text.size) {
        uint32_t code_point = 0;
        size_t width = utf8_decode(text, &code_point);
        utf8_append(out, code_point ? code_point : UTF8_REPLACEMENT);
        text = view_after(text, size_max(width, 1));
    }
}

static bool is_valid_portable(struct view text)
{
    while (text.size) {
        uint64_t word = UINT64_MAX;
        if (text.size >= sizeof word)
            memcpy(&word, text.data, sizeof word);
        uint32_t code_point;
        size_t width = word & 0x8080808080808080 ? utf8_decode(text, &code_point) : sizeof word;
        if (width == 0)
            return false;
        text = view_after(text, width);
    }
    return true;
}

#ifdef CPU_AVX2
/* Keiser and Lemire's method: three nibbles of each pair of neighbouring bytes look up the faults
 * that the pair could be, and a fault that all three name is real. */
enum pair_fault {
    CUT_SHORT = 1 << 0,  /* a lead, then no continuation */
    STRAY = 1 << 1,      /* ASCII, then a continuation */
    OVERLONG_3 = 1 << 2, /* E0, then 80-9F */
    TOO_HIGH = 1 << 3,   /* F4-FF, then 90-BF */
    SURROGATE = 1 << 4,  /* ED, then A0-BF */
    OVERLONG_2 = 1 << 5, /* C0-C1, then a continuation */
    BAD_4 = 1 << 6,      /* F0 or F5-FF, then 80-8F */
    RUN = 1 << 7,        /* two continuations: right only after a lead of three or four bytes */
    ANY_LOW = CUT_SHORT | STRAY | RUN,
    CONTINUED = STRAY | OVERLONG_2 | RUN,
    PAST_F4 = ANY_LOW | TOO_HIGH | BAD_4,
};

// clang-format off
static const unsigned char by_first_high[16] = {
    STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, RUN, RUN, RUN, RUN,
    CUT_SHORT | OVERLONG_2, CUT_SHORT, CUT_SHORT | OVERLONG_3 | SURROGATE,
    CUT_SHORT | TOO_HIGH | BAD_4};
static const unsigned char by_first_low[16] = {
    ANY_LOW | OVERLONG_2 | OVERLONG_3 | BAD_4, ANY_LOW | OVERLONG_2, ANY_LOW, ANY_LOW,
    ANY_LOW | TOO_HIGH, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4,
    PAST_F4 | SURROGATE, PAST_F4, PAST_F4};
static const unsigned char by_second_high[16] = {
    CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT,
    CONTINUED | OVERLONG_3 | BAD_4, CONTINUED | OVERLONG_3 | TOO_HIGH,
    CONTINUED | SURROGATE | TOO_HIGH, CONTINUED | SURROGATE | TOO_HIGH,
    CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT};
// clang-format on

CPU_AVX2 static inline __m256i look_up(const unsigned char *table, __m256i nibbles)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               nibbles & _mm256_set1_epi8(0x0f));
}

CPU_AVX2 static inline __m256i find_faults(__m256i previous, __m256i block)
{
    __m256i straddle = _mm256_permute2x128_si256(previous, block, 0x21);
    __m256i back1 = _mm256_alignr_epi8(block, straddle, 15);
    __m256i back2 = _mm256_alignr_epi8(block, straddle, 14);
    __m256i back3 = _mm256_alignr_epi8(block, straddle, 13);
    __m256i faults = look_up(by_first_high, _mm256_srli_epi16(back1, 4)) &
                     look_up(by_first_low, back1) &
                     look_up(by_second_high, _mm256_srli_epi16(block, 4));
    __m256i run_is_due = _mm256_subs_epu8(back2, _mm256_set1_epi8(0xe0 - 0x80)) |
                         _mm256_subs_epu8(back3, _mm256_set1_epi8(0xf0 - 0x80));
    return faults ^ (run_is_due & _mm256_set1_epi8((char)RUN));
}

CPU_AVX2 static bool is_valid_avx2(struct view text)
{
    __m256i previous = _mm256_setzero_si256();
    __m256i faults = previous;
    for (; text.size >= sizeof previous; text = view_after(text, sizeof previous)) {
        __m256i block = _mm256_loadu_si256((const void *)text.data);
        faults |= find_faults(previous, block);
        previous = block;
    }
    /* The zeros after the tail show up a character that the end cuts short. */
    __m256i tail = _mm256_setzero_si256();
    memcpy(&tail, text.data, text.size);
    faults |= find_faults(previous, tail);
    return _mm256_testz_si256(faults, faults);
}

/* Most text has few blocks that are not ASCII, and a block before one is needed only for its end.
 */
CPU_AVX512 static bool is_valid_avx512(struct view text)
{
    __m256i previous = _mm256_setzero_si256();
    __m256i faults = previous;
    for (size_t at = 0; at <= text.size; at += 64) {
        uint64_t present = _bzhi_u64(UINT64_MAX, (unsigned)size_min(text.size - at, 64));
        __m512i block = _mm512_maskz_loadu_epi8(present, text.data + at);
        __m256i low = _mm512_castsi512_si256(block);
        __m256i high = _mm512_extracti64x4_epi64(block, 1);
        if (_mm512_movepi8_mask(block) | (unsigned)_mm256_movemask_epi8(previous) >> 31)
            faults |= find_faults(previous, low) | find_faults(low, high);
        previous = high;
    }
    return _mm256_testz_si256(faults, faults);
}
#endif

bool utf8_is_valid(struct view text)
{
#ifdef CPU_AVX2
    if (cpu_vectors == VECTORS_AVX512)
        return is_valid_avx512(text);
    if (text.size >= 32 && cpu_vectors >= VECTORS_AVX2)
        return is_valid_avx2(text);
#endif
    return is_valid_portable(text);
}
