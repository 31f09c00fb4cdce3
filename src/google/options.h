/* How to reach Google's services, and as whom. The strings are borrowed; NULL is unset. */
#pragma once

#include <stdint.h>

enum auth_mode {
    AUTH_AUTO,
    AUTH_ANONYMOUS,
    AUTH_METADATA,
};

struct google_options {
    enum auth_mode auth;
    const char *credentials_json; /* the text of a credential file */
    const char *credentials_path; /* local, or gs:// */
    const char *endpoint;
    const char *user_project;
    unsigned max_retries;
    int64_t stall_timeout; /* microseconds */
};
