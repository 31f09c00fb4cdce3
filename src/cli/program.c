#include "cli/program.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/stop.h"
#include "cli/config_schema.h"
#include "cli/document.h"
#include "cli/environment.h"
#include "cli/settings.h"
#include "cli/validate.h"

const struct program tap_program = {
    .name = "tap-gcs-files",
    .variable_prefix = "TAP_GCS_FILES",
    .capabilities = (const char *const[]){"catalog", "discover", "state", "about", "batch",
                                          "activate-version", "structured-logging", NULL},
    .load_schema = config_schema_load,
};

const struct program target_program = {
    .name = "target-gcs-files",
    .variable_prefix = "TARGET_GCS_FILES",
    .capabilities = (const char *const[]){"about", "structured-logging", NULL},
    .load_schema = target_schema_load,
};

static bool merge_file(json_t *config, const char *path, struct error *error)
{
    json_t *part;
    if (!document_load(DOCUMENT_CONFIG, path, &part, error))
        return false;
    bool is_object = json_object_update(config, part) == 0;
    json_decref(part);
    return is_object ||
           error_set(error, ERROR_CONFIG, "config %s: must be an object of settings", path);
}

bool program_read_config(const struct program *program, const struct arguments *arguments,
                         json_t *config, struct error *error)
{
    json_t *schema = program->load_schema();
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < arguments->config_count; i++) {
        const char *path = arguments->configs[i];
        is_valid = strcmp(path, "ENV") == 0
                       ? environment_read_settings(config, schema, program->variable_prefix, error)
                       : merge_file(config, path, error);
    }
    environment_read_log_level(config, program->variable_prefix);
    /* Before the checks, whose own errors are logged so too. */
    settings_apply_log_format(config);
    json_decref(schema);
    return is_valid;
}

bool program_check_config(const struct program *program, json_t *config, struct error *error)
{
    json_t *schema = program->load_schema();
    bool is_valid = validate(config, schema, error);
    json_decref(schema);

    const json_t *credentials = json_object_get(config, "credentials_json");
    if (json_is_object(credentials)) {
        char *text = memory_require(json_dumps(credentials, JSON_COMPACT));
        json_object_set_new(config, "credentials_json", json_string(text));
        free(text);
    }
    return is_valid;
}

int program_end(bool has_succeeded, const struct error *error)
{
    if (!has_succeeded && error->message[0])
        log_error("%s", error->message);
    if (stop_signal())
        return 128 + stop_signal();
    if (has_succeeded)
        return 0;
    return error->kind == ERROR_CONFIG ? 2 : 1;
}
