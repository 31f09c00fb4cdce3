#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glob.h>
#include <stdio.h>

#include "../support/parquet.h"
#include "format/parquet/bits.h"
#include "format/parquet/spill.h"

/* Written by pyarrow, with checksums. */
#define FILES "tests/fuzz/seeds/parquet/*"
#define MOST_FILE_BYTES (16 * KIB)
#define FLIPS_PER_FILE 1500

/* `intact` is the file's own reading. */
static void for_each_file(void (*check)(struct buffer *file, const struct reading *intact))
{
    glob_t found;
    assert_int_equal(glob(FILES, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct buffer file = {0};
        FILE *stream = fopen(found.gl_pathv[i], "rb");
        assert_non_null(stream);
        file.size = fread(buffer_reserve(&file, MOST_FILE_BYTES), 1, MOST_FILE_BYTES, stream);
        fclose(stream);
        struct reading intact = {0};
        assert_true(read_parquet(&intact, bytes_input_of(buffer_view(&file))));
        assert_true(intact.rows > 0);
        check(&file, &intact);
        assert_int_equal(page_budget_used(), 0);
        reading_free(&intact);
        buffer_free(&file);
    }
    globfree(&found);
}

static size_t footer_offset(const struct buffer *file)
{
    return file->size - 8 - load_32(file->data + file->size - 8);
}

static void opening_reads_only_the_footer(struct buffer *file, const struct reading *intact)
{
    (void)intact;
    struct bytes_input input = bytes_input_of(buffer_view(file));
    struct error error;
    struct reader *reader = parquet_format.open_random(&input.input, NULL, &error);
    assert_non_null(reader);
    assert_true(parquet_format.columns(reader)->count > 0);
    assert_int_equal(input.lowest_offset, footer_offset(file));
    parquet_format.close(reader);
}

static void a_file_cut_anywhere_says_so(struct buffer *file, const struct reading *intact)
{
    (void)intact;
    for (size_t size = 1; size < file->size; size++) {
        struct reading cut = {0};
        assert_false(read_parquet(&cut, bytes_input_of((struct view){file->data, size})));
        assert_int_equal(cut.error.kind, ERROR_DATA);
        assert_non_null(strstr(cut.error.message, "cut short"));
        reading_free(&cut);
    }
}

/* The footer and page headers have no checksum, so a flip there may go unnoticed. */
static void a_flipped_bit_never_changes_the_row_count(struct buffer *file,
                                                      const struct reading *intact)
{
    unsigned short seed[3] = {1, 2, 3};
    size_t refused = 0;
    for (size_t i = 0; i < FLIPS_PER_FILE; i++) {
        size_t bit = (size_t)nrand48(seed) % (8 * file->size);
        struct reading flipped = {0};
        file->data[bit / 8] ^= (char)(1 << bit % 8);
        if (read_parquet(&flipped, bytes_input_of(buffer_view(file))))
            assert_int_equal(flipped.rows, intact->rows);
        else
            assert_true(error_is_bad_content(&flipped.error));
        refused += flipped.error.kind != ERROR_NONE;
        file->data[bit / 8] ^= (char)(1 << bit % 8);
        reading_free(&flipped);
    }
    assert_true(refused > FLIPS_PER_FILE / 4);
}

static void a_failed_read_is_not_a_bad_file(struct buffer *file, const struct reading *intact)
{
    struct bytes_input input = bytes_input_of(buffer_view(file));
    bool is_read = false;
    for (input.reads_left = 0; !is_read; input.reads_left++) {
        struct reading reading = {0};
        is_read = read_parquet(&reading, input);
        if (is_read) {
            assert_true(readings_agree(&reading, intact));
        } else {
            assert_int_equal(reading.error.kind, ERROR_TRANSPORT);
            assert_string_equal(reading.error.message, "no reply");
        }
        reading_free(&reading);
    }
}

static void deferred_rows_are_the_same(struct buffer *file, const struct reading *intact)
{
    struct reading reading = {.allowance = 10};
    assert_true(read_parquet(&reading, bytes_input_of(buffer_view(file))));
    assert_true(reading.deferrals > 0);
    assert_true(readings_agree(&reading, intact));
    reading_free(&reading);
}

/* As when a run stops with chunks still in the pool. */
static void a_chunk_can_be_dropped_undecoded(struct buffer *file, const struct reading *intact)
{
    (void)intact;
    struct bytes_input input = bytes_input_of(buffer_view(file));
    struct error error;
    struct chunk chunk = {0};
    struct reader *reader = parquet_format.open_random(&input.input, NULL, &error);
    assert_int_equal(parquet_format.split(reader, &chunk, &error), STEP_ITEM);
    parquet_format.close(reader);
    assert_true(chunk.shared_size > 0 && page_budget_used() > 0);
    chunk_release(&chunk);
}

static void run_check(void **state)
{
    for_each_file(*state);
}

#define OF_EACH_FILE(check)                  \
    {                                        \
#check, run_check, NULL, NULL, check \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        OF_EACH_FILE(opening_reads_only_the_footer),
        OF_EACH_FILE(a_file_cut_anywhere_says_so),
        OF_EACH_FILE(a_flipped_bit_never_changes_the_row_count),
        OF_EACH_FILE(a_failed_read_is_not_a_bad_file),
        OF_EACH_FILE(deferred_rows_are_the_same),
        OF_EACH_FILE(a_chunk_can_be_dropped_undecoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
