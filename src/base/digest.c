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

/* Polynomials modulo Castagnoli's, with x^0 in the top bit. */
static uint32_t multiply(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (; a; a <<= 1) {
        product ^= a >> 31 ? b : 0;
        b = b >> 1 ^ (b & 1 ? 0x82f63b78 : 0);
    }
    return product;
}

/* Each byte that follows multiplies a CRC by x^8. */
uint32_t crc32c_join(uint32_t first, uint32_t second, uint64_t second_size)
{
    for (uint32_t power = 1U << (31 - 8); second_size; second_size >>= 1) {
        first = second_size & 1 ? multiply(first, power) : first;
        power = multiply(power, power);
    }
    return first ^ second;
}
