/* Comparisons as RFC 9535 has them. A view without data is "nothing". Numbers are compared
 * exactly, whatever their size, so that long ids do not run together. */
#pragma once

#include "json/query/walk.h"

/* Gives up, as unequal, once the walk's work is past `most_work`. */
bool values_are_equal(struct walk *walk, struct view a, struct view b, uint64_t most_work);

bool value_is_less(struct walk *walk, struct view a, struct view b);
