#include "base/digest.h"

#include <isa-l/crc.h>
#include <openssl/evp.h>

#include "base/limits.h"
#include "base/memory.h"

/* With a digest that is built in, OpenSSL's calls fail only for lack of memory. */
static void require(int succeeded)
{
    if (!succeeded)
        memory_require(NULL);
}

void sha256_begin(struct sha256 *hash)
{
    /* Naming the digest makes OpenSSL look it up, so only the first use does. */
    const EVP_MD *digest = hash->context ? NULL : EVP_sha256();
    if (!hash->context)
        hash->context = memory_require(EVP_MD_CTX_new());
    require(EVP_DigestInit_ex2(hash->context, digest, NULL));
}

void sha256_add(struct sha256 *hash, struct view bytes)
{
    require(EVP_DigestUpdate(hash->context, bytes.data, bytes.size));
}

void sha256_finish(struct sha256 *hash, unsigned char digest[SHA256_BYTES])
{
    require(EVP_DigestFinal_ex(hash->context, digest, NULL));
}

void sha256_finish_hex(struct sha256 *hash, char hex[SHA256_HEX_BYTES])
{
    unsigned char digest[SHA256_BYTES];
    sha256_finish(hash, digest);
    for (size_t i = 0; i < SHA256_BYTES; i++) {
        hex[2 * i] = "0123456789abcdef"[digest[i] >> 4];
        hex[2 * i + 1] = "0123456789abcdef"[digest[i] & 15];
    }
}

void sha256_free(struct sha256 *hash)
{
    EVP_MD_CTX_free(hash->context);
    hash->context = NULL;
}

uint32_t crc32c_extend(uint32_t crc, struct view bytes)
{
    while (bytes.size) {
        size_t size = size_min(bytes.size, 1024 * MIB); /* isa-l counts in int */
        crc = ~crc32_iscsi((unsigned char *)bytes.data, (int)size, ~crc);
        bytes = view_after(bytes, size);
    }
    return crc;
}
