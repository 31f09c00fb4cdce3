/* The records of [MS-XLS], which make up an xls workbook. A long one goes on in CONTINUE records.
 */
#pragma once

#include "format/excel/pages.h"

enum record_type {
    BIFF_FORMULA = 0x06,
    BIFF_EOF = 0x0a,
    BIFF_DATE_1904 = 0x22,
    BIFF_FILE_PASS = 0x2f,
    BIFF_CONTINUE = 0x3c,
    BIFF_BOUND_SHEET = 0x85,
    BIFF_MUL_RK = 0xbd,
    BIFF_RICH_LABEL = 0xd6,
    BIFF_XF = 0xe0,
    BIFF_SST = 0xfc,
    BIFF_LABEL_SST = 0xfd,
    BIFF_NUMBER = 0x203,
    BIFF_LABEL = 0x204,
    BIFF_BOOL_ERR = 0x205,
    BIFF_STRING = 0x207,
    BIFF_RK = 0x27e,
    BIFF_FORMAT = 0x41e,
    BIFF_BOF = 0x809,
};

/* A failure sticks: from then on, reading gives zeros and `error` is left alone. */
struct biff {
    struct pages stream;
    uint64_t next; /* where the next record starts */
    uint32_t type;
    struct buffer record;
    struct view rest; /* of the record */
    struct error *error;
    bool has_failed;
};

/* False once it has failed, as it does at the stream's end. */
bool biff_next(struct biff *biff);

/* Whether the record has more bytes, moving on to its continuation if need be. */
bool biff_has_more(struct biff *biff);

/* An unsigned integer of up to 8 bytes. */
uint64_t biff_number(struct biff *biff, size_t size);

/* Replaces the content of `out` with a string whose length takes `length_size` bytes. */
void biff_string(struct biff *biff, size_t length_size, struct buffer *out);

void biff_refuse(struct biff *biff, const char *fault);

void biff_free(struct biff *biff);
