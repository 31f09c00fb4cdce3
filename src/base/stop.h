/* SIGTERM and SIGINT ask the process to stop; long loops look here, from any thread. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"

/* Installs the handlers, and makes a closed pipe or a file size limit an error from write(). */
void stop_catch_signals(void);

/* The signal that arrived first, or 0. */
int stop_signal(void);

/* While set, this thread's stop_check and stop_sleep take no notice of a signal. */
void stop_ignore(bool is_ignoring);

/* False, with ERROR_INTERRUPTED, after a signal or once `cancelled` (which may be NULL) is set. */
bool stop_check(const atomic_bool *cancelled, struct error *error);

/* Sleeps for `duration` microseconds, or until stop_check fails. */
bool stop_sleep(int64_t duration, const atomic_bool *cancelled, struct error *error);
