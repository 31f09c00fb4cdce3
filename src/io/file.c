#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/limits.h"

bool file_read_at(int descriptor, uint64_t offset, size_t count, struct buffer *out)
{
    while (count) {
        ssize_t size = pread(descriptor, buffer_reserve(out, count), count, (off_t)offset);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0)
            return size == 0;
        out->size += (size_t)size;
        offset += (size_t)size;
        count -= (size_t)size;
    }
    return true;
}

bool file_read_whole(const char *path, size_t limit, struct buffer *out)
{
    const size_t step = 64 * KIB;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    size_t start = out->size;
    ssize_t size;
    while ((size = read(descriptor, buffer_reserve(out, step), step)) > 0) {
        out->size += (size_t)size;
        if (out->size - start > limit) {
            errno = EFBIG;
            break;
        }
    }
    int cause = errno;
    close(descriptor);
    errno = cause;
    return size == 0;
}

bool file_write(int descriptor, struct view bytes)
{
    while (bytes.size) {
        ssize_t size = write(descriptor, bytes.data, bytes.size);
        if (size < 0 && errno != EINTR)
            return false;
        bytes = view_after(bytes, size < 0 ? 0 : (size_t)size);
    }
    return true;
}
