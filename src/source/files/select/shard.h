/* Which shard a file belongs to. Saved states depend on every byte: see docs/incremental.md. */
#pragma once

#include "base/digest.h"

size_t shard_of(struct sha256 *hash, const char *name, size_t shard_count);
