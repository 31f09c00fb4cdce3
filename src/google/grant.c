#include "google/grant.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/base64.h"
#include "base/memory.h"
#include "base/timestamp.h"
#include "google/jwt.h"
#include "google/reply.h"
#include "google/url.h"
#include "io/file.h"

#define SCOPE_EVERYTHING "https://www.googleapis.com/auth/cloud-platform"
#define JWT_AUDIENCE "https://oauth2.googleapis.com/token"
#define METADATA_HEADER "Metadata-Flavor: Google\n"
#define USUAL_LIFETIME (HOUR / SECOND)
#define LONGEST_LIFETIME (12 * HOUR / SECOND)

/* One request on the way to a token. */
struct exchange {
    const char *url;
    const char *body;
    const char *headers;
    const char *remedy; /* for a refusal */
};

static enum attempt try_exchange(const struct grant_options *options,
                                 const struct exchange *exchange, struct error *error)
{
    struct http *http = options->http;
    struct http_request request = {
        .url = exchange->url,
        .body = exchange->body,
        .headers = exchange->headers,
        /* Plain HTTP is for this machine's own services, and a proxy could read it. */
        .is_direct = url_classify(exchange->url) != URL_HTTPS,
        .cancelled = options->cancelled,
        .reply_limit = CREDENTIAL_MOST_BYTES,
    };
    enum attempt outcome = http_send(http, &request, error);
    if (outcome != ATTEMPT_DONE || http_is_success(http))
        return outcome;

    reply_describe(http, exchange->url, false, ERROR_TRANSPORT, error);
    if (retry_suits_status(http_status(http)) || reply_mentions(http, "\"internal_failure\"") ||
        reply_mentions(http, "\"server_error\"") ||
        reply_mentions(http, "\"temporarily_unavailable\""))
        return ATTEMPT_AGAIN;
    return attempt_failed(error, ERROR_AUTH, "%s; %s", error->message, exchange->remedy);
}

/* OAuth gives seconds to live; impersonation gives a time, by the server's clock. */
static int64_t read_lifetime(const struct http *http, const json_t *reply)
{
    const char *expiry_text = member_text(reply, "expireTime");
    int64_t expiry;
    int64_t seconds;
    if (expiry_text && timestamp_parse(view_of(expiry_text), &expiry)) {
        int64_t date = http_date(http);
        return expiry - (date == TIMESTAMP_NONE ? timestamp_now() : date + SECOND);
    }
    if (!member_count(reply, "expires_in", &seconds))
        seconds = USUAL_LIFETIME;
    return (seconds < LONGEST_LIFETIME ? seconds : LONGEST_LIFETIME) * SECOND;
}

static enum attempt try_for_token(const struct grant_options *options,
                                  const struct exchange *exchange, struct token *token,
                                  struct error *error)
{
    token->asked_at = timestamp_monotonic();
    enum attempt outcome = try_exchange(options, exchange, error);
    if (outcome != ATTEMPT_DONE)
        return outcome;

    json_t *reply = http_json(options->http);
    const char *text = member_text(reply, "access_token");
    if (!text)
        text = member_text(reply, "accessToken");
    if (text && http_is_header_text(text)) {
        buffer_append(&token->text, view_of(text));
        token->expires_at = token->asked_at + read_lifetime(options->http, reply);
    } else {
        outcome = attempt_again(error, "the reply of %.*s holds no usable access token",
                                VIEW_ARGS(url_origin(exchange->url)));
    }
    json_decref(reply);
    return outcome;
}

static bool exchange_for_token(const struct grant_options *options, const struct exchange *exchange,
                               struct token *token, struct error *error)
{
    struct retry retry = {.most = options->max_retries, .cancelled = options->cancelled};
    while (retry_is_due(&retry, try_for_token(options, exchange, token, error), error))
        continue;
    return retry.has_succeeded;
}

static bool grant_by_key(const struct grant_options *options, const struct credential *credential,
                         const char *scope, struct token *token, struct error *error)
{
    json_int_t now = timestamp_now() / SECOND;
    json_t *claims = json_pack("{ss ss ss sI sI}", "iss", credential->account, "scope", scope,
                               "aud", JWT_AUDIENCE, "iat", now, "exp", now + USUAL_LIFETIME);
    struct buffer form = {0};
    url_append_parameter(&form, "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
    url_append_parameter(&form, "assertion", ""); /* a JWT needs no escaping */
    bool is_granted = jwt_sign(&form, credential->key,
                               member_text(credential->file, "private_key_id"), claims, error);

    char *remedy = memory_format("check that the key and its account still exist and are enabled, "
                                 "and that this machine's clock (%s) is right",
                                 timestamp_text(timestamp_now()).text);
    struct exchange exchange = {
        .url = credential->token_url, .body = buffer_text(&form), .remedy = remedy};
    is_granted = is_granted && exchange_for_token(options, &exchange, token, error);
    free(remedy);
    buffer_free(&form);
    json_decref(claims);
    return is_granted;
}

static void append_member(struct buffer *form, const json_t *file, const char *name)
{
    url_append_parameter(form, name, member_text(file, name));
}

/* A user's scopes were fixed at login. */
static bool grant_to_user(const struct grant_options *options, const struct credential *credential,
                          struct token *token, struct error *error)
{
    struct buffer form = {0};
    url_append_parameter(&form, "grant_type", "refresh_token");
    append_member(&form, credential->file, "client_id");
    append_member(&form, credential->file, "client_secret");
    append_member(&form, credential->file, "refresh_token");
    struct exchange exchange = {
        .url = credential->token_url,
        .body = buffer_text(&form),
        .remedy = "sign in again with `gcloud auth application-default login`",
    };
    bool is_granted = exchange_for_token(options, &exchange, token, error);
    buffer_free(&form);
    return is_granted;
}

static bool grant_by_metadata(const struct grant_options *options,
                              const struct credential *credential, const char *scope,
                              struct token *token, struct error *error)
{
    struct buffer url = {0};
    buffer_format(&url, "%s?", credential->token_url);
    url_append_parameter(&url, "scopes", scope);
    struct exchange exchange = {
        .url = buffer_text(&url),
        .headers = METADATA_HEADER,
        .remedy = "attach a service account to this workload, or set credentials_path",
    };
    bool is_granted = exchange_for_token(options, &exchange, token, error);
    buffer_free(&url);
    return is_granted;
}

void grant_learn_account(const struct grant_options *options, struct credential *credential)
{
    struct view folder = view_between(credential->token_url, strrchr(credential->token_url, '/'));
    char *url = memory_format("%.*s/email", VIEW_ARGS(folder));
    struct exchange exchange = {.url = url, .headers = METADATA_HEADER, .remedy = ""};
    struct error ignored;
    if (try_exchange(options, &exchange, &ignored) == ATTEMPT_DONE &&
        reply_mentions(options->http, "@")) {
        free(credential->account);
        credential->account = memory_format("%.200s", http_body(options->http).data);
    }
    free(url);
}

static bool fetch_subject(const struct grant_options *options, const json_t *source,
                          struct buffer *out, struct error *error)
{
    const char *path = member_text(source, "file");
    if (path)
        return file_read_whole(path, CREDENTIAL_MOST_BYTES, out) ||
               error_set(error, ERROR_AUTH,
                         "cannot read credential_source.file %s: %s; check that the workload's "
                         "token is mounted there",
                         path, strerror(errno));

    struct buffer headers = {0};
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(source, "headers"), name, value)
    {
        http_append_header(&headers, name, json_string_value(value));
    }
    struct exchange exchange = {
        .url = member_text(source, "url"),
        .headers = buffer_text(&headers),
        .remedy = "check the url and headers of credential_source",
    };
    struct retry retry = {.most = options->max_retries, .cancelled = options->cancelled};
    while (retry_is_due(&retry, try_exchange(options, &exchange, error), error))
        continue;
    buffer_append(out, http_body(options->http));
    buffer_free(&headers);
    return retry.has_succeeded;
}

/* The other provider's token is read anew each time, since it is rotated. */
static bool append_subject(const struct grant_options *options, const json_t *source,
                           struct buffer *form, struct error *error)
{
    struct buffer content = {0};
    if (!fetch_subject(options, source, &content, error)) {
        buffer_free(&content);
        return false;
    }
    while (content.size && isspace((unsigned char)content.data[content.size - 1]))
        content.size--;
    const char *subject = buffer_text(&content);

    const json_t *format = json_object_get(source, "format");
    const char *type = member_text(format, "type");
    json_t *document = NULL;
    if (type && strcmp(type, "json") == 0) {
        document = json_loads(subject, 0, NULL);
        subject = member_text(document, member_text(format, "subject_token_field_name"));
    }
    bool is_found = subject && *subject;
    if (is_found)
        url_append_parameter(form, "subject_token", subject);
    json_decref(document);
    buffer_free(&content);
    return is_found || error_set(error, ERROR_AUTH,
                                 "credential_source gave no token; check its content against "
                                 "credential_source.format");
}

/* A workforce pool is billed through its OAuth client, or else a project that the file names. */
static void append_workforce(const json_t *file, struct buffer *form, struct buffer *headers)
{
    const char *client = member_text(file, "client_id");
    const char *secret = member_text(file, "client_secret");
    const char *project = member_text(file, "workforce_pool_user_project");
    char *text = NULL;
    if (client) {
        text = memory_format("%s:%s", client, secret ? secret : "");
        buffer_append(headers, VIEW("Authorization: Basic "));
        base64_append(headers, view_of(text));
        buffer_append_byte(headers, '\n');
    } else if (project) {
        json_t *choices = json_pack("{ss}", "userProject", project);
        text = memory_require(json_dumps(choices, JSON_COMPACT));
        url_append_parameter(form, "options", text);
        json_decref(choices);
    }
    free(text);
}

static bool grant_by_federation(const struct grant_options *options,
                                const struct credential *credential, const char *scope,
                                struct token *token, struct error *error)
{
    const json_t *file = credential->file;
    struct buffer form = {0};
    struct buffer headers = {0};
    url_append_parameter(&form, "grant_type", "urn:ietf:params:oauth:grant-type:token-exchange");
    url_append_parameter(&form, "requested_token_type",
                         "urn:ietf:params:oauth:token-type:access_token");
    url_append_parameter(&form, "scope", scope);
    append_member(&form, file, "audience");
    append_member(&form, file, "subject_token_type");
    append_workforce(file, &form, &headers);
    bool is_granted =
        append_subject(options, json_object_get(file, "credential_source"), &form, error);

    struct exchange exchange = {
        .url = credential->token_url,
        .body = buffer_text(&form),
        .headers = buffer_text(&headers),
        .remedy = "check that the workload's token is fresh, and that the provider in audience "
                  "accepts it",
    };
    is_granted = is_granted && exchange_for_token(options, &exchange, token, error);
    buffer_free(&form);
    buffer_free(&headers);
    return is_granted;
}

static char *write_impersonation_body(const json_t *file, const char *scope)
{
    int64_t seconds;
    if (!member_count(json_object_get(file, "service_account_impersonation"),
                      "token_lifetime_seconds", &seconds))
        seconds = USUAL_LIFETIME;
    json_t *delegates = json_object_get(file, "delegates");
    json_t *request = json_pack("{s[s] so sO*}", "scope", scope, "lifetime",
                                json_sprintf("%llds", (long long)seconds), "delegates",
                                json_array_size(delegates) ? delegates : NULL);
    char *body = memory_require(json_dumps(request, JSON_COMPACT));
    json_decref(request);
    return body;
}

static bool grant_by_impersonation(const struct grant_options *options,
                                   const struct credential *credential, const char *scope,
                                   struct token *token, struct error *error)
{
    struct token own = {0};
    bool is_granted = credential->source
                          ? grant_token(options, credential->source, SCOPE_EVERYTHING, &own, error)
                          : grant_by_federation(options, credential, SCOPE_EVERYTHING, &own, error);

    char *headers = memory_format("Content-Type: application/json\nAuthorization: Bearer %s\n",
                                  buffer_text(&own.text));
    char *body = write_impersonation_body(credential->file, scope);
    char *remedy = memory_format(
        "enable the IAM Service Account Credentials API, and on that account grant %s to %s",
        credential->source ? "roles/iam.serviceAccountTokenCreator"
                           : "roles/iam.workloadIdentityUser",
        credential->source ? credential->source->account : "the workload's identity");
    struct exchange exchange = {
        .url = member_text(credential->file, "service_account_impersonation_url"),
        .body = body,
        .headers = headers,
        .remedy = remedy,
    };
    is_granted = is_granted && exchange_for_token(options, &exchange, token, error);
    free(remedy);
    free(body);
    free(headers);
    buffer_free(&own.text);
    return is_granted;
}

static bool grant_by_kind(const struct grant_options *options, const struct credential *credential,
                          const char *scope, struct token *token, struct error *error)
{
    switch (credential->kind) {
    case CREDENTIAL_SERVICE_ACCOUNT:
        return grant_by_key(options, credential, scope, token, error);
    case CREDENTIAL_USER:
        return grant_to_user(options, credential, token, error);
    case CREDENTIAL_METADATA:
        return grant_by_metadata(options, credential, scope, token, error);
    case CREDENTIAL_EXTERNAL:
        if (!member_text(credential->file, "service_account_impersonation_url"))
            return grant_by_federation(options, credential, scope, token, error);
        break;
    case CREDENTIAL_IMPERSONATED:
        break;
    }
    return grant_by_impersonation(options, credential, scope, token, error);
}

bool grant_token(const struct grant_options *options, const struct credential *credential,
                 const char *scope, struct token *token, struct error *error)
{
    return grant_by_kind(options, credential, scope, token, error) ||
           error_prefix(error, "cannot sign in as %s", credential->account);
}
