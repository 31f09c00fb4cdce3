/* The patterns of match() and search(): I-Regexp (RFC 9485), on PCRE2. */
#pragma once

#include "base/error.h"
#include "base/view.h"

/* Any thread may use it at once. NULL, with ERROR_CONFIG, if the pattern is not valid. */
struct regex *regex_new(struct view pattern, bool must_span_text, struct error *error);

/* NULL is fine. */
void regex_free(struct regex *regex);

/* Scratch memory for one thread. */
struct matcher *matcher_new(void);
void matcher_free(struct matcher *matcher);

/* `text` is valid UTF-8. Fails with ERROR_LIMIT if the pattern backtracks without end. */
bool regex_test(const struct regex *regex, struct matcher *matcher, struct view text, bool *matches,
                struct error *error);
