/* Random identifiers: version 4 UUIDs, in lower case. */
#pragma once

#define GUID_BYTES 36

/* Writes one and a NUL, on any thread. */
void guid_make(char text[GUID_BYTES + 1]);
