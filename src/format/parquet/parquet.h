/* Apache Parquet files. */
#pragma once

#include "format/format.h"

extern const struct format parquet_format;
