/* The parts of an xlsx file, with a NUL between them. They are zipped here, since no mutation of
 * a zip gets past its checksums. */
#include <archive.h>
#include <archive_entry.h>

#include "../support/excel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"xl/workbook.xml", "xl/_rels/workbook.xml.rels",
                                        "xl/styles.xml", "xl/sharedStrings.xml",
                                        "xl/worksheets/sheet1.xml"};
    struct buffer zip = {0};
    size_t room = size + 16 * KIB;
    struct archive *archive = archive_write_new();
    archive_write_set_format_zip(archive);
    archive_write_zip_set_compression_store(archive);
    archive_write_open_memory(archive, buffer_reserve(&zip, room), room, &zip.size);
    struct view rest = {(const char *)data, size};
    for (size_t i = 0; i < COUNT_OF(names) && rest.size; i++) {
        size_t part_size = strnlen(rest.data, rest.size);
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, names[i]);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, (la_int64_t)part_size);
        archive_write_header(archive, entry);
        archive_write_data(archive, rest.data, part_size);
        archive_entry_free(entry);
        rest = view_after(rest, size_min(part_size + 1, rest.size));
    }
    archive_write_free(archive);
    check_workbook(buffer_view(&zip));
    buffer_free(&zip);
    return 0;
}
