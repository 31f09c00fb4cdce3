#include "cli/config_schema.h"

#include "base/memory.h"

__asm__(".pushsection .rodata\n"
        ".globl config_schema_text\n"
        ".hidden config_schema_text\n"
        "config_schema_text:\n"
        ".incbin \"schemas/config.schema.json\"\n"
        ".byte 0\n"
        ".popsection\n");

extern const char config_schema_text[];

json_t *config_schema_load(void)
{
    return memory_require(json_loads(config_schema_text, 0, NULL));
}
