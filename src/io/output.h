/* Standard output, in whole lines: a target drops all that it holds when a line is cut. */
#pragma once

#include "base/error.h"
#include "base/view.h"

/* Widens a pipe, which saves the tap and the target most of their switches. */
void output_prepare(void);

/* Writes all of `lines`, whatever signals arrive. Fails with ERROR_SYSTEM. */
bool output_write(struct view lines, struct error *error);

/* The same, but after SIGTERM or SIGINT it only finishes the line: ERROR_INTERRUPTED. */
bool output_write_until_stopped(struct view lines, struct error *error);

/* Whether a write has failed, so that nothing more can be said. */
bool output_is_broken(void);
