#include "cli/config_schema.h"

#include "base/memory.h"

#define EMBED(symbol, path)                       \
    __asm__(".pushsection .rodata\n"              \
            ".globl " #symbol "\n"                \
            ".hidden " #symbol "\n" #symbol ":\n" \
            ".incbin \"" path "\"\n"              \
            ".byte 0\n"                           \
            ".popsection\n")

EMBED(config_schema_text, "schemas/config.schema.json");
EMBED(target_schema_text, "schemas/target.schema.json");
extern const char config_schema_text[], target_schema_text[];

json_t *config_schema_load(void)
{
    return memory_require(json_loads(config_schema_text, 0, NULL));
}

json_t *target_schema_load(void)
{
    return memory_require(json_loads(target_schema_text, 0, NULL));
}
