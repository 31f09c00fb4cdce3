#include "base/stop.h"

#include <signal.h>
#include <unistd.h>

#include "base/timestamp.h"

static atomic_int first_signal;
static _Thread_local bool is_thread_ignoring;

static void note_signal(int number)
{
    int none = 0;
    atomic_compare_exchange_strong(&first_signal, &none, number);
}

void stop_catch_signals(void)
{
    /* Without SA_RESTART, so that a write to a stalled target comes back. */
    struct sigaction action = {.sa_handler = note_signal};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    action.sa_handler = SIG_IGN;
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);
}

int stop_signal(void)
{
    return atomic_load(&first_signal);
}

void stop_ignore(bool is_ignoring)
{
    is_thread_ignoring = is_ignoring;
}

bool stop_check(const atomic_bool *cancelled, struct error *error)
{
    if (stop_signal() && !is_thread_ignoring)
        return error_set(error, ERROR_INTERRUPTED, "stopped by %s",
                         stop_signal() == SIGINT ? "SIGINT" : "SIGTERM");
    if (cancelled && atomic_load(cancelled))
        return error_set(error, ERROR_INTERRUPTED, "cancelled");
    return true;
}

bool stop_sleep(int64_t duration, const atomic_bool *cancelled, struct error *error)
{
    const int64_t slice = 20 * MILLISECOND;
    int64_t end = timestamp_monotonic() + duration;
    for (int64_t left = duration; left > 0; left = end - timestamp_monotonic()) {
        if (!stop_check(cancelled, error))
            return false;
        usleep((useconds_t)(left < slice ? left : slice));
    }
    return stop_check(cancelled, error);
}
