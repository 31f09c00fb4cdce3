/* Signed-in calls to one of Google's JSON APIs. */
#pragma once

#include "google/sign_in.h"

struct google_client {
    const struct google_options *options;
    struct trust *trust;
    struct sign_in *sign_in;
};

/* Borrows the options, and makes no request. Close the client after a failure too. */
bool google_open(struct google_client *client, const struct google_options *options,
                 const struct google_service *service, struct error *error);

/* Free its connections first. */
void google_close(struct google_client *client);

/* A new connection, for one thread at a time. */
struct http *google_connect(const struct google_client *client);

/* One attempt, on any thread. ATTEMPT_DONE means a reply that a retry would not change: a
 * success, or a refusal that the error describes and to which the caller adds the remedy. */
enum attempt google_send(const struct google_client *client, struct http *http,
                         const struct http_request *request, struct retry *retry,
                         struct error *error);
