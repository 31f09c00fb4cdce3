/* XML files, in which each chosen element is a record. */
#pragma once

#include "format/format.h"

extern const struct format xml_format;
