/* Uploads. Each names the generation that it replaces, so that no repeat can store it twice. */
#include "store/gcs_upload.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/base64.h"
#include "base/digest.h"
#include "base/memory.h"
#include "google/reply.h"
#include "google/url.h"

#define MARK_KEY "upload-id"

struct http *transfer_http(const struct transfer *transfer)
{
    return gcs_connection(transfer->gcs, &transfer->gcs->workers[transfer->worker]);
}

void transfer_append_url(struct buffer *url, const struct transfer *transfer, const char *type)
{
    gcs_append_url(url, transfer->gcs, "/upload", NULL);
    url_append_parameter(url, "uploadType", type);
    url_append_parameter(url, "name", transfer->upload->name);
    buffer_format(url, "&ifGenerationMatch=%" PRId64, transfer->expected);
}

enum attempt transfer_send(struct transfer *transfer, const char *method, const char *url,
                           const char *headers, struct error *error)
{
    struct http_request request = {
        .url = url,
        .method = method,
        .content = buffer_view(&transfer->body),
        .headers = headers,
        .setting = "endpoint",
        .cancelled = transfer->upload->cancelled,
        .reply_limit = MIB,
    };
    return google_send(&transfer->gcs->client, transfer_http(transfer), &request, &transfer->retry,
                       error);
}

static enum attempt accept_object(struct transfer *transfer, const struct object *object,
                                  struct error *error)
{
    /* Google has checked this, but a gateway or an emulator may not have. */
    if (object->size != upload_size(transfer->upload) ||
        (object->has_crc32c && object->crc32c != transfer->crc32c))
        return attempt_failed(error, ERROR_TRANSPORT,
                              "%s stored other bytes than were sent; delete the object, and check "
                              "endpoint",
                              transfer->gcs->endpoint);
    transfer->upload->generation = object->generation;
    return ATTEMPT_DONE;
}

/* Sets `is_ours` if an earlier attempt made the object, and `found` to its generation or 0. */
static enum attempt look(struct transfer *transfer, bool *is_ours, int64_t *found,
                         struct error *error)
{
    struct sighting sighting = {0};
    const struct upload *upload = transfer->upload;
    bool is_known = gcs_look(transfer->gcs, transfer->worker, upload->name, upload->cancelled,
                             &sighting, error);
    const char *metadata = object_detail(&sighting.object, DETAIL_METADATA);
    *is_ours = metadata && strstr(metadata, transfer->mark);
    *found = sighting.object.generation;
    enum attempt outcome = is_known ? ATTEMPT_DONE : ATTEMPT_FAILED;
    if (*is_ours)
        outcome = accept_object(transfer, &sighting.object, error);
    buffer_free(&sighting.text);
    return outcome;
}

/* Even a first attempt can meet itself: libcurl repeats a request when a kept connection dies. */
static enum attempt settle_conflict(struct transfer *transfer, struct error *error)
{
    bool is_ours;
    int64_t found;
    enum attempt outcome = look(transfer, &is_ours, &found, error);
    if (outcome != ATTEMPT_DONE || is_ours)
        return outcome;
    transfer->has_conflict = transfer->upload->precondition.kind != IF_ANYTHING;
    transfer->expected = found;
    return transfer->has_conflict ? ATTEMPT_DONE
                                  : attempt_again(error, "another program is writing it too");
}

enum attempt transfer_conclude(struct transfer *transfer, struct error *error)
{
    struct http *http = transfer_http(transfer);
    if (gcs_is_conflict(http))
        return settle_conflict(transfer, error);
    if (http_status(http) == 400 && reply_mentions(http, "match calculated CRC32C"))
        return ATTEMPT_AGAIN;
    if (!http_is_success(http))
        return gcs_explain_refusal(transfer->gcs, http, error);

    json_t *reply = http_json(http);
    struct object object;
    enum attempt outcome =
        gcs_read_resource(reply, &object)
            ? accept_object(transfer, &object, error)
            : attempt_again(error, "the reply of %s is not Cloud Storage's JSON (check endpoint)",
                            transfer->gcs->endpoint);
    json_decref(reply);
    return outcome;
}

static const char *content_type(const struct upload *upload)
{
    return upload->content_type ? upload->content_type : "application/octet-stream";
}

static enum attempt send_whole(struct transfer *transfer, struct error *error)
{
    /* The mark is random, so the content does not hold it, and it can be the boundary. */
    struct buffer *body = &transfer->body;
    body->size = 0;
    buffer_format(body,
                  "--%s\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n%s\r\n"
                  "--%s\r\nContent-Type: %s\r\n\r\n",
                  transfer->mark, transfer->metadata, transfer->mark,
                  content_type(transfer->upload));
    buffer_reserve(body, upload_size(transfer->upload) + 2 * sizeof transfer->mark);
    if (!upload_read(transfer->upload, 0, UPLOAD_CHUNK_BYTES, body, error))
        return ATTEMPT_FAILED;
    buffer_format(body, "\r\n--%s--\r\n", transfer->mark);

    struct buffer url = {0};
    transfer_append_url(&url, transfer, "multipart");
    char *headers = memory_format("Content-Type: multipart/related; boundary=%s\n", transfer->mark);
    enum attempt outcome = transfer_send(transfer, "POST", buffer_text(&url), headers, error);
    free(headers);
    buffer_free(&url);
    return outcome == ATTEMPT_DONE ? transfer_conclude(transfer, error) : outcome;
}

static bool sum_content(struct transfer *transfer, struct error *error)
{
    const struct upload *upload = transfer->upload;
    if (!upload->spool)
        transfer->crc32c = crc32c_extend(0, upload->bytes);
    for (uint64_t offset = 0; upload->spool && offset < upload->spool->size; offset += MIB) {
        transfer->body.size = 0;
        if (!upload_read(upload, offset, MIB, &transfer->body, error))
            return false;
        transfer->crc32c = crc32c_extend(transfer->crc32c, buffer_view(&transfer->body));
    }
    uint32_t big_endian = htobe32(transfer->crc32c);
    base64_append(&transfer->crc32c_text, (struct view){(char *)&big_endian, sizeof big_endian});
    return true;
}

static bool prepare(struct transfer *transfer, struct error *error)
{
    const struct upload *upload = transfer->upload;
    if (!sum_content(transfer, error))
        return false;
    guid_make(transfer->mark);
    json_t *metadata = json_pack(
        "{ss ss ss s{ss}}", "name", upload->name, "contentType", content_type(upload), "crc32c",
        buffer_text(&transfer->crc32c_text), "metadata", MARK_KEY, transfer->mark);
    if (!metadata)
        return error_set(error, ERROR_DATA, "the name is not UTF-8; choose another");
    transfer->metadata = memory_require(json_dumps(metadata, JSON_COMPACT));
    json_decref(metadata);

    bool is_ours;
    if (upload->precondition.kind == IF_GENERATION)
        transfer->expected = upload->precondition.generation;
    return upload->precondition.kind != IF_ANYTHING ||
           look(transfer, &is_ours, &transfer->expected, error) == ATTEMPT_DONE;
}

enum write_result gcs_put(struct store *store, size_t worker, struct upload *upload,
                          struct error *error)
{
    struct gcs *gcs = (struct gcs *)store;
    char *path = memory_format("%s%s", gcs->root, upload->name);
    struct transfer transfer = {
        .gcs = gcs,
        .worker = worker,
        .upload = upload,
        .retry = {.most = gcs->client.options->max_retries,
                  .subject = path,
                  .cancelled = upload->cancelled},
    };
    enum attempt (*send)(struct transfer *, struct error *) =
        upload_size(upload) <= UPLOAD_CHUNK_BYTES ? send_whole : transfer_resume;
    bool is_prepared = prepare(&transfer, error);
    while (is_prepared && retry_is_due(&transfer.retry, send(&transfer, error), error))
        continue;
    if (!transfer.retry.has_succeeded)
        error_write_prefix(error, "cannot write %s", path);
    buffer_free(&transfer.crc32c_text);
    buffer_free(&transfer.body);
    buffer_free(&transfer.session);
    free(transfer.metadata);
    free(path);
    if (!transfer.retry.has_succeeded)
        return WRITE_FAILED;
    return transfer.has_conflict ? WRITE_CONFLICT : WRITE_DONE;
}
