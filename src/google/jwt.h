/* JSON Web Tokens, signed with RS256. */
#pragma once

#include <jansson.h>
#include <openssl/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* NULL unless the text is an unencrypted RSA private key in PEM. Free it with EVP_PKEY_free. */
EVP_PKEY *jwt_read_key(const char *pem);

/* Appends the token. `key_id` may be NULL. */
bool jwt_sign(struct buffer *out, EVP_PKEY *key, const char *key_id, const json_t *claims,
              struct error *error);
