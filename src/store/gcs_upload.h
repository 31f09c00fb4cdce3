/* What the two kinds of upload share. */
#pragma once

#include "base/guid.h"
#include "base/limits.h"
#include "store/gcs_internal.h"

/* What one request carries. Google takes only multiples of 256 KiB. */
#define UPLOAD_CHUNK_BYTES (8 * MIB)

/* One upload, through all its attempts. */
struct uploader {
    struct gcs *gcs;
    size_t worker;
    struct upload *upload;
    struct retry retry;
    char mark[GUID_BYTES + 1];
    uint32_t crc32c;
    struct buffer crc32c_text;
    char *metadata;     /* JSON */
    int64_t expected;   /* the generation to replace, or 0 for none */
    struct buffer body; /* of the request under way */
    bool has_conflict;

    /* Of a resumable upload. The URL is as good as a token, so it is never shown. */
    struct buffer session;
    uint64_t kept;
    uint64_t most_kept; /* in any session */
    bool is_unsure;     /* of what the server kept */
};

const char *uploader_content_type(const struct uploader *uploader);

/* Appends the URL that starts an upload of that `type`. */
void uploader_append_url(struct buffer *url, const struct uploader *uploader, const char *type);

/* Sends `body`. ATTEMPT_DONE means a reply, which `uploader_http` then holds. */
enum attempt uploader_send(struct uploader *uploader, const char *method, const char *url,
                           const char *headers, struct error *error);
struct http *uploader_http(const struct uploader *uploader);

/* Takes the reply that ends an upload, well or badly. */
enum attempt uploader_conclude(struct uploader *uploader, struct error *error);

/* Goes on with the session, or starts one. */
enum attempt uploader_resume(struct uploader *uploader, struct error *error);
