#include "source/files/layer.h"

#include <stdlib.h>
#include <strings.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/stop.h"
#include "format/format.h"
#include "io/convert.h"
#include "io/decompress.h"

struct random_input *layer_random_input(struct layer *layer, struct error *error)
{
    if (!layer->random && spooled_input_fill(&layer->spooled, layer->plain, error))
        layer->random = &layer->spooled.input;
    return layer->random;
}

/* Why a member is not read whatever the table's format, or NULL. */
static const char *reason_to_pass_over(const struct member *member)
{
    char *path = memory_format("/%s/", member->name);
    for (char *separator = path; (separator = strchr(separator, '\\'));)
        *separator = '/';
    const char *reason = NULL;
    if (!member->is_file)
        reason = "it is a link or a device";
    else if (path[1] == '/' || strstr(path, "/../"))
        reason = "its path leaves the archive";
    else if (format_is_side_file(member->name))
        reason = "it is a desktop's side file";
    free(path);
    return reason;
}

/* Going through the whole directory also finds its damage before any row is out. */
static bool look_for_office_parts(struct layer *layer, struct random_input *zip,
                                  struct error *error)
{
    struct members *members = members_of_zip(zip, error);
    struct member member;
    enum step step = STEP_FAILED;
    while (members && (step = members_next(members, &member, error)) == STEP_ITEM) {
        layer->file_count += !member.is_folder && !reason_to_pass_over(&member);
        if (strcasecmp(member.name, "[Content_Types].xml") == 0 ||
            strcasecmp(member.name, "xl/workbook.xml") == 0 ||
            strcmp(member.name, "META-INF/manifest.xml") == 0)
            layer->is_office_document = true;
    }
    members_free(members);
    return step == STEP_END;
}

static bool open_zip(struct layer *layer, struct error *error)
{
    struct random_input *zip = layer_random_input(layer, error);
    if (!zip || !look_for_office_parts(layer, zip, error))
        return false;
    return layer->is_office_document || (layer->members = members_of_zip(zip, error));
}

bool layer_open(struct layer *layer, struct input *stored, char *path, bool may_be_archive,
                struct error *error)
{
    *layer = (struct layer){.path = path, .decompression = decompression_open(stored, error)};
    if (!layer->decompression)
        return false;
    layer->plain = decompression_input(layer->decompression);
    struct view start;
    if (!input_peek(layer->plain, ARCHIVE_SIGNATURE_BYTES, &start, error))
        return false;
    layer->start_size = size_min(start.size, sizeof layer->start);
    if (layer->start_size)
        memcpy(layer->start, start.data, layer->start_size);

    enum archive_kind kind = may_be_archive ? members_kind_of(start) : NOT_AN_ARCHIVE;
    bool is_named_zip = strlen(path) > 4 && strcasecmp(path + strlen(path) - 4, ".zip") == 0;
    bool is_named_tar = format_is_archive_name(path) && !is_named_zip;
    if (kind == EMPTY_ARCHIVE)
        layer->start_size = 0;
    if (kind == ZIP_ARCHIVE)
        return open_zip(layer, error);
    if (kind == TAR_ARCHIVE || (kind == BLANK_BLOCK && is_named_tar))
        return (layer->members = members_of_tar(layer->plain, error)) != NULL;
    /* Most likely an error page or a failed upload; but gzip is often called zip. */
    bool is_misnamed = is_named_tar || (is_named_zip && layer->plain == stored);
    if (may_be_archive && is_misnamed && layer->start_size && !format_of_start(start))
        return error_set(error, ERROR_DATA, "it is named as an archive, but is no zip or tar");
    return true;
}

enum step layer_next_member(struct layer *layer, struct member *member, struct error *error)
{
    enum step step;
    while ((step = members_next(layer->members, member, error)) == STEP_ITEM) {
        if (!stop_check(NULL, error))
            return STEP_FAILED;
        if (member->is_folder)
            continue;
        const char *reason = reason_to_pass_over(member);
        if (!reason)
            break;
        log_info("%s!%s: passed over, since %s", layer->path, member->name, reason);
        layer->passed_over++;
    }
    while (step == STEP_ITEM && view_starts_with(view_of(member->name), VIEW("./")))
        member->name += 2;
    return step;
}

char *layer_take_member(struct layer *layer, const struct member *member)
{
    if (!layer->taken)
        layer->taken = json_object();
    json_int_t count = json_integer_value(json_object_get(layer->taken, member->name)) + 1;
    json_object_set_new(layer->taken, member->name, json_integer(count));
    return count == 1 ? memory_format("%s!%s", layer->path, member->name)
                      : memory_format("%s!%s!%lld", layer->path, member->name, count);
}

bool layer_finish(struct layer *layer, struct error *error)
{
    struct view rest;
    if (layer->random)
        return true;
    do {
        if (!stop_check(NULL, error) || !input_peek(layer->plain, 1, &rest, error))
            return false;
        input_consume(layer->plain, rest.size);
    } while (rest.size);
    return true;
}

void layer_close(struct layer *layer)
{
    convert_free(layer->text);
    members_free(layer->members);
    json_decref(layer->taken);
    spooled_input_free(&layer->spooled);
    decompression_free(layer->decompression);
    free(layer->path);
    *layer = (struct layer){0};
}
