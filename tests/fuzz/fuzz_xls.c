/* A whole xls file: its sectors, and the records in them. */
#include "../support/excel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_workbook((struct view){(const char *)data, size});
    return 0;
}
