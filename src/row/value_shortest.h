/* The shortest digits of a finite number, as -1.5e+07. C has no call for them; C++ does. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHORTEST_BYTES 32

/* Both return the size, and add no NUL. */
size_t shortest_double(char text[SHORTEST_BYTES], double number);
size_t shortest_float(char text[SHORTEST_BYTES], float number);

#ifdef __cplusplus
}
#endif
