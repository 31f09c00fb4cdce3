/* Excel workbooks: xlsx, xlsm and xls. Each chosen sheet is a table. */
#pragma once

#include "format/format.h"

extern const struct format excel_format;
