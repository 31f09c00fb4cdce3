/* Avro object container files, as in the specification of version 1.12. */
#pragma once

#include "format/format.h"

extern const struct format avro_format;
