#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

#define MESSAGE_BYTES 6144

static enum log_level threshold = LOG_INFO;

void log_set_level(enum log_level level)
{
    threshold = level;
}

static bool is_control(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) || code_point == 0x2028 ||
           code_point == 0x2029;
}

void log_write(enum log_level level, const char *format, ...)
{
    static const char *const names[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    if (level < threshold)
        return;

    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* On the stack, because running out of memory is logged too. */
    char line[4 * MESSAGE_BYTES + 16];
    size_t size = (size_t)snprintf(line, sizeof line, "%s ", names[level]);
    for (struct view rest = view_of(message); rest.size;) {
        uint32_t code_point = 0;
        size_t width = utf8_decode(rest, &code_point);
        if (width == 0 || is_control(code_point)) {
            width = 1;
            size += (size_t)snprintf(line + size, 5, "\\x%02x", (unsigned char)rest.data[0]);
        } else {
            memcpy(line + size, rest.data, width);
            size += width;
        }
        rest = view_after(rest, width);
    }
    line[size++] = '\n';
    fwrite(line, 1, size, stderr);
}
