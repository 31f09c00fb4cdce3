#include "source/files/select/shard.h"

size_t shard_of(struct sha256 *hash, const char *name, size_t shard_count)
{
    if (shard_count == 1)
        return 0;
    unsigned char digest[SHA256_BYTES];
    sha256_begin(hash);
    sha256_add(hash, view_of(name));
    sha256_finish(hash, digest);
    uint64_t number = 0;
    for (size_t i = 0; i < sizeof number; i++)
        number = number << 8 | digest[i];
    return number % shard_count;
}
