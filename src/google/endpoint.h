/* Where one of Google's services is: by a setting, else an emulator's variable, else at Google. */
#pragma once

#include "google/sign_in.h"

struct endpoint_sources {
    const char *setting_name;
    const char *setting; /* its value, or NULL */
    const char *variable;
    const char *google;
    const char *api_path; /* which people may have put at the end */
};

/* A new URL with no slash at its end. NULL on failure, which is ERROR_CONFIG. Warns if the tokens
 * of `sign_in` would travel in the clear. */
char *endpoint_choose(const struct endpoint_sources *sources, const struct sign_in *sign_in,
                      struct error *error);
