#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/stop.h"

static bool is_broken;

void output_prepare(void)
{
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)MIB);
}

bool output_is_broken(void)
{
    return is_broken;
}

/* A full disk takes part of a line; a regular file lets us take that back. */
static bool drop_cut_line(struct view written)
{
    const char *newline = memrchr(written.data, '\n', written.size);
    off_t cut = (off_t)(written.size - (newline ? (size_t)(newline + 1 - written.data) : 0));
    off_t end = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    struct stat file;
    return cut == 0 || (fstat(STDOUT_FILENO, &file) == 0 && S_ISREG(file.st_mode) &&
                        file.st_size == end && ftruncate(STDOUT_FILENO, end - cut) == 0);
}

static bool fail(int cause, struct view written, struct error *error)
{
    is_broken = true;
    if (cause == EPIPE)
        return error_set(error, ERROR_SYSTEM,
                         "standard output was closed before the run ended; if a target read it, "
                         "its log says why it stopped");
    return error_set(error, ERROR_SYSTEM, "cannot write to standard output: %s%s; %s",
                     strerror(cause), drop_cut_line(written) ? "" : " (its last line is cut)",
                     "make room or send it elsewhere, then run again from the last saved state");
}

static size_t end_of_line(struct view lines, size_t written)
{
    if (written == 0 || lines.data[written - 1] == '\n')
        return written;
    const char *newline = memchr(lines.data + written, '\n', lines.size - written);
    return newline ? (size_t)(newline + 1 - lines.data) : lines.size;
}

static bool write_lines(struct view lines, bool may_stop, struct error *error)
{
    size_t written = 0;
    int cause = 0;
    flockfile(stdout); /* see memory_require */
    for (;;) {
        size_t end = may_stop && stop_signal() ? end_of_line(lines, written) : lines.size;
        if (written == end || cause)
            break;
        ssize_t size = write(STDOUT_FILENO, lines.data + written, end - written);
        if (size >= 0)
            written += (size_t)size;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            cause = errno;
    }
    funlockfile(stdout);
    if (cause)
        return fail(cause, (struct view){lines.data, written}, error);
    return written == lines.size || stop_check(NULL, error);
}

bool output_write(struct view lines, struct error *error)
{
    return write_lines(lines, false, error);
}

bool output_write_until_stopped(struct view lines, struct error *error)
{
    return write_lines(lines, true, error);
}
