/* CSV and TSV: RFC 4180, and the ways in which real files stray from it. */
#pragma once

#include "format/format.h"

extern const struct format csv_format;
