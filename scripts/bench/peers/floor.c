/* The least that a loader of the benchmark's Avro files must do: read them, step over each
 * message's fields, and hash its body with OpenSSL. Prints the count of rows and the last hash. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <err.h>
#include <openssl/sha.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define SYNC_BYTES 16
#define MOST_BLOCK_BYTES (1 << 20)

static size_t take_long(const unsigned char **at)
{
    uint64_t bits = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = *(*at)++;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (size_t)(bits >> 1);
    }
}

static void skip_bytes(const unsigned char **at)
{
    size_t size = take_long(at);
    *at += size;
}

/* 0 at the end of the file. */
static size_t read_long(FILE *file)
{
    unsigned char bytes[11] = {0};
    for (int i = 0, byte = 0x80; i < 10 && byte >= 0x80 && (byte = getc(file)) != EOF; i++)
        bytes[i] = (unsigned char)byte;
    return take_long(&(const unsigned char *){bytes});
}

static const unsigned char *read_bytes(FILE *file, size_t size)
{
    static unsigned char block[MOST_BLOCK_BYTES];
    if (size > sizeof block || fread(block, 1, size, file) != size)
        errx(EXIT_FAILURE, "not one of the benchmark's files");
    return block;
}

static void hash_message(const unsigned char **at, unsigned char digest[SHA256_DIGEST_LENGTH])
{
    skip_bytes(at);
    skip_bytes(at);
    take_long(at);
    for (size_t attributes; (attributes = take_long(at));)
        for (size_t i = 0; i < 2 * attributes; i++)
            skip_bytes(at);
    size_t size = take_long(at);
    SHA256_CTX hash;
    SHA256_Init(&hash);
    SHA256_Update(&hash, *at, size);
    SHA256_Final(digest, &hash);
    *at += size;
}

static size_t hash_file(FILE *file, unsigned char digest[SHA256_DIGEST_LENGTH])
{
    read_bytes(file, 4);
    for (size_t entries; (entries = read_long(file));)
        for (size_t i = 0; i < 2 * entries; i++)
            read_bytes(file, read_long(file));
    read_bytes(file, SYNC_BYTES);
    size_t rows = 0;
    for (size_t count; (count = read_long(file)); rows += count) {
        const unsigned char *at = read_bytes(file, read_long(file) + SYNC_BYTES);
        for (size_t i = 0; i < count; i++)
            hash_message(&at, digest);
    }
    return rows;
}

int main(int count, char **paths)
{
    size_t rows = 0;
    unsigned char digest[SHA256_DIGEST_LENGTH] = {0};
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rbe");
        if (!file)
            err(EXIT_FAILURE, "%s", paths[i]);
        rows += hash_file(file, digest);
        fclose(file);
    }
    printf("%zu ", rows);
    for (size_t i = 0; i < sizeof digest; i++)
        printf("%02x", digest[i]);
    return puts("") == EOF;
}
