#include "base/guid.h"

#include <openssl/rand.h>

#include "base/memory.h"

void guid_make(char text[GUID_BYTES + 1])
{
    unsigned char bytes[16];
    memory_require(RAND_bytes(bytes, sizeof bytes) == 1 ? bytes : NULL);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    for (size_t i = 0; i < sizeof bytes; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *text++ = '-';
        *text++ = "0123456789abcdef"[bytes[i] >> 4];
        *text++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *text = '\0';
}
