/* What the `listing` format reads in place of an object. */
#pragma once

#include "store/store.h"

void description_write(struct buffer *out, const struct object *object);
