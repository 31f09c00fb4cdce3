/* Large uploads: a session that takes chunks, and that says after a break how much it kept. */
#include <inttypes.h>
#include <stdlib.h>

#include "google/url.h"
#include "store/gcs_upload.h"

#define GO_ON 308

/* The session is kept on the endpoint, whatever host the reply names: the token goes along. */
static enum attempt read_location(struct transfer *transfer, struct error *error)
{
    const char *location = http_header(transfer_http(transfer), "Location");
    const char *path = location ? strstr(location, "/upload/") : NULL;
    if (path)
        buffer_format(&transfer->session, "%s%s", transfer->gcs->endpoint, path);
    if (path && url_classify(buffer_text(&transfer->session)) != URL_INVALID)
        return ATTEMPT_DONE;
    transfer->session.size = 0;
    return attempt_again(error, "the reply of %s names no upload session (check endpoint)",
                         transfer->gcs->endpoint);
}

/* Leaves `session` empty if the upload ends here. */
static enum attempt start_session(struct transfer *transfer, struct error *error)
{
    struct buffer url = {0};
    struct buffer headers = {0};
    transfer_append_url(&url, transfer, "resumable");
    http_append_header(&headers, "Content-Type", "application/json; charset=UTF-8");
    buffer_format(&headers, "X-Upload-Content-Length: %" PRIu64 "\n",
                  upload_size(transfer->upload));
    transfer->body.size = 0;
    buffer_append(&transfer->body, view_of(transfer->metadata));
    transfer->kept = 0;
    transfer->is_unsure = false;
    enum attempt outcome =
        transfer_send(transfer, "POST", buffer_text(&url), buffer_text(&headers), error);
    buffer_free(&url);
    buffer_free(&headers);
    if (outcome != ATTEMPT_DONE)
        return outcome;
    return http_is_success(transfer_http(transfer)) ? read_location(transfer, error)
                                                    : transfer_conclude(transfer, error);
}

/* Without content, this asks how much the server has. */
static enum attempt send_chunk(struct transfer *transfer, struct error *error)
{
    uint64_t size = upload_size(transfer->upload);
    transfer->body.size = 0;
    if (!transfer->is_unsure &&
        !upload_read(transfer->upload, transfer->kept, UPLOAD_CHUNK_BYTES, &transfer->body, error))
        return ATTEMPT_FAILED;
    uint64_t end = transfer->kept + transfer->body.size;

    struct buffer headers = {0};
    http_append_header(&headers, "Content-Type", "application/octet-stream");
    if (transfer->body.size)
        buffer_format(&headers, "Content-Range: bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64 "\n",
                      transfer->kept, end - 1, size);
    else
        buffer_format(&headers, "Content-Range: bytes */%" PRIu64 "\n", size);
    if (end == size)
        buffer_format(&headers, "X-Goog-Hash: crc32c=%s\n", buffer_text(&transfer->crc32c_text));
    enum attempt outcome = transfer_send(transfer, "PUT", buffer_text(&transfer->session),
                                         buffer_text(&headers), error);
    buffer_free(&headers);
    return outcome;
}

static enum attempt note_progress(struct transfer *transfer, struct error *error)
{
    const char *range = http_header(transfer_http(transfer), "Range");
    const char *last = range ? strchr(range, '-') : NULL;
    uint64_t kept = last ? strtoull(last + 1, NULL, 10) + 1 : 0;
    bool is_stuck = !transfer->is_unsure && kept <= transfer->kept;
    if (kept > upload_size(transfer->upload)) {
        transfer->session.size = 0;
        return attempt_again(error, "the server claims more bytes than were sent");
    }
    transfer->kept = kept;
    transfer->is_unsure = false;
    /* max_retries counts failures in a row, or no long upload would get through. */
    if (kept > transfer->most_kept) {
        transfer->most_kept = kept;
        transfer->retry.count = 0;
    }
    return is_stuck ? attempt_again(error, "the server kept nothing of a chunk") : ATTEMPT_DONE;
}

enum attempt transfer_resume(struct transfer *transfer, struct error *error)
{
    enum attempt outcome = transfer->session.size ? ATTEMPT_DONE : start_session(transfer, error);
    while (outcome == ATTEMPT_DONE && transfer->session.size) {
        outcome = send_chunk(transfer, error);
        long status = http_status(transfer_http(transfer));
        if (outcome != ATTEMPT_DONE) {
            transfer->is_unsure = true;
        } else if (status == GO_ON) {
            outcome = note_progress(transfer, error);
        } else {
            transfer->session.size = 0;
            bool has_expired = status == 404 || status == 410 || status == 499;
            outcome = has_expired ? ATTEMPT_AGAIN : transfer_conclude(transfer, error);
        }
    }
    return outcome;
}
