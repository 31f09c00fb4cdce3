#include "row/value_shortest.h"

#include <charconv>

template <typename Number> static size_t shortest(char *text, Number number)
{
    char *end =
        std::to_chars(text, text + SHORTEST_BYTES, number, std::chars_format::scientific).ptr;
    return static_cast<size_t>(end - text);
}

size_t shortest_double(char text[SHORTEST_BYTES], double number)
{
    return shortest(text, number);
}

size_t shortest_float(char text[SHORTEST_BYTES], float number)
{
    return shortest(text, number);
}
