#include "cli/init/stem.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/utf8.h"

#define SHORTEST_HASH 16

/* As in b2b and s3_export. */
static bool is_digit_of_word(const char *part, size_t at)
{
    return at > 0 && isalpha((unsigned char)part[at - 1]) &&
           (isalpha((unsigned char)part[at + 1]) || part[at + 1] == '_');
}

/* How much of a folder's or a file's name does not vary. */
static size_t steady_size(struct view part, bool is_folder)
{
    if (!utf8_is_valid(part) || strspn(part.data, "0123456789abcdefABCDEF-") >= SHORTEST_HASH)
        return 0;
    for (size_t i = 0; i < part.size; i++) {
        char byte = part.data[i];
        if (byte == '=')
            return i + 1;
        if (byte == STEM_ANY || (byte == '.' && !is_folder) ||
            (isdigit((unsigned char)byte) && !is_digit_of_word(part.data, i)))
            return i;
    }
    return part.size;
}

char *stem_of(const char *name)
{
    struct buffer stem = {0};
    for (bool is_folder = true; is_folder;) {
        struct view part = {name, strcspn(name, "/")};
        is_folder = name[part.size] == '/';
        size_t size = steady_size(part, is_folder);
        buffer_append(&stem, (struct view){name, size});
        if (is_folder && size < part.size)
            buffer_append_byte(&stem, STEM_ANY);
        if (is_folder)
            buffer_append_byte(&stem, '/');
        name += part.size + is_folder;
    }
    char *text = memory_copy_text(buffer_view(&stem));
    buffer_free(&stem);
    return text;
}

struct view stem_start(struct view stem, size_t size)
{
    while (size > 0 && size < stem.size && stem.data[size - 1] != '/')
        size++;
    return (struct view){stem.data, size_min(size, stem.size)};
}

bool stem_take(struct view stem, struct view *name)
{
    size_t at = 0;
    for (size_t i = 0; i < stem.size; i++) {
        if (stem.data[i] == STEM_ANY) {
            while (at < name->size && name->data[at] != '/')
                at++;
        } else if (at == name->size || name->data[at++] != stem.data[i]) {
            return false;
        }
    }
    *name = view_after(*name, at);
    return true;
}

struct view stem_word(struct view stem)
{
    struct view word = VIEW("");
    while (stem.size) {
        struct view part = stem_start(stem, 1);
        if (!memchr(part.data, '=', part.size) && part.data[0] != STEM_ANY && part.data[0] != '/')
            word = part;
        stem = view_after(stem, part.size);
    }
    return word;
}

static struct view folder_of(struct view stem)
{
    while (stem.size && stem.data[stem.size - 1] != '/')
        stem.size--;
    return stem;
}

bool stem_has_same_folder(struct view a, struct view b)
{
    return view_equals(folder_of(a), folder_of(b));
}
