#include "format/excel/package.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/memory.h"

#define MOST_RELATIONSHIPS 100000

static int fold(char byte)
{
    return byte == '\\' ? '/' : tolower((unsigned char)byte);
}

static bool is_part(const char *member, const char *name)
{
    for (member += fold(*member) == '/'; *member && fold(*member) == fold(*name); member++)
        name++;
    return !*member && !*name;
}

/* It looks on from the last part before it starts again, since sheets tend to be in order. */
enum step package_find(struct package *package, const char *name, struct input **content,
                       struct error *error)
{
    bool is_from_start = !package->members;
    if (is_from_start && !(package->members = members_of_zip(package->zip, error)))
        return STEP_FAILED;
    struct member member;
    enum step step;
    while ((step = members_next(package->members, &member, error)) == STEP_ITEM) {
        *content = member.content;
        if (is_part(member.name, name))
            return STEP_ITEM;
    }
    package_free(package);
    return step == STEP_END && !is_from_start ? package_find(package, name, content, error) : step;
}

enum step package_parse(struct package *package, const char *name,
                        const struct xml_handlers *handlers, void *context, struct error *error)
{
    struct input *content;
    enum step step = package_find(package, name, &content, error);
    if (step != STEP_ITEM)
        return step;
    struct xml_parser *parser = xml_parser_new(content, false, handlers, context);
    step = xml_parser_run(parser, error);
    xml_parser_free(parser);
    if (step == STEP_END)
        return STEP_ITEM;
    if (error_is_bad_content(error))
        error_write_prefix(error, "in the workbook's %.200s", name);
    return STEP_FAILED;
}

struct relating {
    struct view folder; /* of the source, with its slash */
    json_t *found;
};

static json_t *resolve(struct view folder, const char *target)
{
    struct buffer path = {0};
    if (fold(*target) != '/')
        buffer_append(&path, folder);
    while (*target) {
        struct view segment = {target, strcspn(target, "/\\")};
        target += segment.size + (target[segment.size] != '\0');
        if (view_equals(segment, VIEW(".."))) {
            const char *slash = path.size ? memrchr(path.data, '/', path.size - 1) : NULL;
            path.size = slash ? (size_t)(slash + 1 - path.data) : 0;
        } else if (segment.size && !view_equals(segment, VIEW("."))) {
            buffer_format(&path, "%.*s%s", VIEW_ARGS(segment), *target ? "/" : "");
        }
    }
    json_t *part = json_string(buffer_text(&path));
    buffer_free(&path);
    return part;
}

static bool on_relationship(void *context, const char *name, const char **attributes,
                            struct error *error)
{
    struct relating *relating = context;
    const char *id = xml_attribute(attributes, "Id");
    const char *type = xml_attribute(attributes, "Type");
    const char *target = xml_attribute(attributes, "Target");
    if (strcmp(xml_local_name(name), "Relationship") != 0 || !id || !type || !target ||
        strlen(id) + strlen(type) + strlen(target) > KIB)
        return true;
    const char *slash = strrchr(type, '/');
    json_object_set_new(relating->found, id,
                        json_pack("{ssso}", "type", slash ? slash + 1 : type, "part",
                                  resolve(relating->folder, target)));
    return json_object_size(relating->found) <= MOST_RELATIONSHIPS ||
           error_set(error, ERROR_LIMIT, "it is past the limit of %d parts", MOST_RELATIONSHIPS);
}

json_t *package_relationships(struct package *package, const char *source, struct error *error)
{
    static const struct xml_handlers handlers = {.start = on_relationship};
    const char *slash = strrchr(source, '/');
    struct relating relating = {view_between(source, slash ? slash + 1 : source), json_object()};
    char *name = memory_format("%.*s_rels/%s.rels", VIEW_ARGS(relating.folder),
                               source + relating.folder.size);
    enum step step = package_parse(package, name, &handlers, &relating, error);
    free(name);
    if (step != STEP_FAILED)
        return relating.found;
    json_decref(relating.found);
    return NULL;
}

const char *package_part_of_type(json_t *relationships, const char *type, const char *usual)
{
    const char *id;
    json_t *relationship;
    json_object_foreach(relationships, id, relationship)
    {
        if (strcmp(json_string_value(json_object_get(relationship, "type")), type) == 0)
            return json_string_value(json_object_get(relationship, "part"));
    }
    return usual;
}

void package_free(struct package *package)
{
    members_free(package->members);
    package->members = NULL;
}
