/* JSONPath in full (RFC 9535), evaluated on the text itself. */
#pragma once

#include "base/buffer.h"
#include "json/path.h"

/* Any thread may use a query at once. NULL, with ERROR_CONFIG, on failure. */
struct query *query_parse(struct view text, struct error *error);

/* A filter's expression alone, in which both `@` and `$` are the whole value. */
struct query *query_parse_filter(struct view text, struct error *error);

/* NULL is fine. */
void query_free(struct query *query);

/* The query as names and indexes, which a scan can capture; NULL if it can match many values. */
const struct path *query_as_path(const struct query *query);

/* Whether it compares a path with a number, which text never equals. */
bool query_has_number(const struct query *query);

/* Scratch memory for one thread, which allocates nothing once warm. */
struct evaluator *evaluator_new(void);

/* NULL is fine. */
void evaluator_free(struct evaluator *evaluator);

/* In both, `json` is text that a scan has found valid. They fail only with ERROR_LIMIT, when the
 * work or the result is past all proportion. */

/* Appends the values that the query selects, as a JSON array of their source text. */
bool query_select(struct evaluator *evaluator, const struct query *query, struct view json,
                  struct buffer *out, struct error *error);

bool query_test(struct evaluator *evaluator, const struct query *filter, struct view json,
                bool *matches, struct error *error);
