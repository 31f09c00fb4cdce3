/* What the files that read xlsx share. Elements go by their local names, so strict and
 * transitional workbooks read alike. */
#pragma once

#include "format/excel/package.h"
#include "format/excel/workbook.h"

/* Gathers a shared or inline string from its runs. Zeroed is valid. */
struct rich_text {
    struct buffer text;
    size_t run; /* where the open run starts */
    bool is_in_run;
    bool is_phonetic;
    bool keeps_spaces;
};

void rich_text_start(struct rich_text *rich, const char *local_name, const char **attributes);
void rich_text_end(struct rich_text *rich, const char *local_name);

/* Appends within the limit of a row. */
bool xlsx_append_text(struct buffer *text, struct view piece, struct error *error);

/* Appends `text` with the characters that _x000D_ and the like stand for. */
void xlsx_append_unescaped(struct buffer *out, struct view text);

/* Reads a count in decimal digits, with or without white space around it. */
bool xlsx_parse_count(const char *text, uint32_t *count);

enum cell_type {
    CELL_NUMBER,
    CELL_SHARED,
    CELL_TEXT,
    CELL_BOOLEAN,
    CELL_ISO_DATE,
};

/* The cell that is open. */
struct xlsx_cell {
    bool is_open;
    enum cell_type type;
    uint32_t style;
    bool has_value;
    struct buffer value;
    struct buffer formula; /* with its = */
    struct rich_text inline_text;
    struct buffer *gathering; /* where character data goes, or NULL */
};

struct xlsx {
    struct workbook book;
    struct package package;
    bool lacks_styles;
    bool wants_calculation; /* it asks Excel to work out its formulas when it is opened */

    struct xml_parser *parser; /* of the open sheet */
    struct buffer *rows;
    bool is_in_row;
    size_t row_start;
    uint32_t row_number;
    uint32_t next_column;
    struct xlsx_cell cell;
    struct buffer text;
};

bool xlsx_open_sheet(struct workbook *book, const struct sheet *sheet, struct error *error);
enum step xlsx_next_row(struct workbook *book, struct buffer *rows, struct error *error);
