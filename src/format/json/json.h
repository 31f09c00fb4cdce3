/* JSON files: lines, arrays, and concatenated or indented values. */
#pragma once

#include "format/format.h"

extern const struct format json_format;
