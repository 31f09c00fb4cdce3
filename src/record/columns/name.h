/* Column names that every destination takes. Users' tables hang on them, so they never change. */
#pragma once

#include "base/buffer.h"

/* PostgreSQL's limit. */
#define LONGEST_NAME_BYTES 63

/* Scratch memory for one thread. Zeroed is valid. */
struct namer {
    struct buffer name;
    struct pcre2_real_code_8 *letter;
    struct pcre2_real_match_data_8 *match;
};

/* `source`, which is UTF-8, in lower case and with each run of other than letters, digits and `_`
 * as one `_`. Empty if nothing is left. It lasts until the next call. */
const char *name_normalize(struct namer *namer, struct view source);

void namer_free(struct namer *namer);

/* A new name that ends in `_number`, cut to make room for that if it is to be short. */
char *name_with_number(const char *name, size_t number, bool is_short);

/* Whether PostgreSQL keeps it for a column of its own. */
bool name_is_of_system(const char *name);

/* Whether targets add a column of this name. They overwrite a field's value there, or stop. */
bool name_is_of_target(const char *name);
