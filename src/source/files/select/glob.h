/* Globs in the dialect of Cloud Storage's matchGlob: * ? ** [a-z] [!a] {a,b} and \ to escape. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends a PCRE2 pattern that matches exactly the whole names that the glob does. */
bool glob_translate(struct buffer *out, const char *glob, struct error *error);
