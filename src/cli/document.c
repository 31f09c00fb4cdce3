#include "cli/document.h"

#include <ctype.h>
#include <errno.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "io/file.h"
#include "io/output.h"
#include "singer/message.h"

#define MOST_DOCUMENT_BYTES (1024 * MIB)

static const struct rules {
    const char *name;
    size_t flags;
    const char *remedy;
} rules_of[] = {
    [DOCUMENT_CONFIG] = {"config", JSON_REJECT_DUPLICATES, "correct the JSON"},
    /* Overrides may hold bounds that are past 64 bits. */
    [DOCUMENT_CATALOG] = {"catalog", JSON_DECODE_INT_AS_REAL,
                          "correct it, or make a new one with --discover"},
    [DOCUMENT_STATE] = {"state", JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL,
                        "restore the last whole state, or leave it out to read everything again"},
};

static struct view skip_blanks(struct view text)
{
    while (text.size && isspace((unsigned char)text.data[0]))
        text = view_after(text, 1);
    return text;
}

static bool refuse(const struct rules *rules, struct view before, json_error_t *fault,
                   struct error *error)
{
    for (size_t i = 0; i < before.size; i++)
        fault->line += before.data[i] == '\n';
    char *quotation = strstr(fault->text, " near '");
    if (json_error_code(fault) == json_error_null_character)
        strcpy(fault->text, "text cannot hold \\u0000"); // NOLINT(*insecureAPI*): it fits
    else if (quotation)
        *quotation = '\0';
    return error_set(error, ERROR_CONFIG, "not valid JSON at line %d, column %d: %s; %s",
                     fault->line, fault->column, fault->text, rules->remedy);
}

bool document_parse(enum document_kind kind, struct view text, json_t **document,
                    struct error *error)
{
    const struct rules *rules = &rules_of[kind];
    if (view_starts_with(text, UTF8_BYTE_ORDER_MARK))
        text = view_after(text, UTF8_BYTE_ORDER_MARK.size);
    if (!utf8_is_valid(text))
        return error_set(error, ERROR_CONFIG, "the file is not UTF-8 text; save it as UTF-8");
    if (kind != DOCUMENT_STATE && skip_blanks(text).size == 0)
        return error_set(error, ERROR_CONFIG, "the file is empty; it must hold a JSON object");
    for (struct view rest = text; skip_blanks(rest).size;) {
        json_error_t fault;
        json_decref(*document);
        *document = json_loadb(rest.data, rest.size, rules->flags, &fault);
        if (!*document)
            return refuse(rules, view_between(text.data, rest.data), &fault, error);
        rest = view_after(rest, (size_t)fault.position);
    }
    return true;
}

bool document_load(enum document_kind kind, const char *path, json_t **document,
                   struct error *error)
{
    const char *name = rules_of[kind].name;
    struct buffer text = {0};
    *document = NULL;
    bool is_read = file_read_whole(path, MOST_DOCUMENT_BYTES, &text);
    int cause = errno;
    bool is_loaded = is_read && document_parse(kind, buffer_view(&text), document, error);
    buffer_free(&text);
    if (is_read)
        return is_loaded || error_prefix(error, "%s %s", name, path);
    if (strchr(path, '{'))
        return error_set(error, ERROR_CONFIG, "--%s takes the path of a file, not JSON text", name);
    return error_set(error, ERROR_CONFIG, "%s %s: cannot read it: %s; check the path%s", name, path,
                     strerror(cause),
                     kind == DOCUMENT_STATE ? ", or leave out --state for a first run" : "");
}

bool document_print(const json_t *document, bool is_indented, struct error *error)
{
    struct buffer text = {0};
    message_write_document(&text, document, is_indented ? JSON_INDENT(2) : JSON_COMPACT);
    bool is_printed = output_write(buffer_view(&text), error);
    buffer_free(&text);
    return is_printed;
}
