/* A stem is what stays the same in a name from one file to the next: its folders and the start of
 * its base name, without dates, numbers and partition values. That of day=1/orders_7.csv is
 * day=, STEM_ANY, /orders_. */
#pragma once

#include "base/view.h"

/* Stands for the rest of a folder's name. */
#define STEM_ANY '\n'

/* The caller frees it. It is valid UTF-8. */
char *stem_of(const char *name);

/* Its first `size` bytes, and on to the end of the folder or base name that the last one is in. */
struct view stem_start(struct view stem, size_t size);

/* Whether the name starts as the stem says. If so, that start is taken off. */
bool stem_take(struct view stem, struct view *name);

/* The last folder or base name that is a word, and no partition; or nothing. */
struct view stem_word(struct view stem);

bool stem_has_same_folder(struct view a, struct view b);
