/* The commands. One that fails has either set the error, or logged it and left only its kind. */
#pragma once

#include "cli/program.h"
#include "cli/tap.h"
#include "sync/sync.h"

bool command_help(struct error *error);
bool command_about(const struct program *program, enum output_format format, struct error *error);
bool command_version(const struct program *program, struct error *error);

/* This takes a tap whose config is only read. */
bool command_init(struct tap *tap, const char *location, struct error *error);

/* These take a tap that is configured. */
bool command_preview(struct tap *tap, const struct arguments *arguments, struct error *error);
bool command_discover(struct tap *tap, struct error *error);
bool command_list(struct tap *tap, const struct arguments *arguments, struct error *error);
bool command_reset(struct tap *tap, const struct arguments *arguments, struct error *error);
bool command_run(struct tap *tap, const struct arguments *arguments, struct error *error);

/* Also --test, which is a trial of it. */
bool command_sync(struct tap *tap, const struct arguments *arguments, struct error *error);

/* The halves of a sync, between which `run` starts its target. The first writes no message, and
 * keeps a state that the tap already has. */
bool prepare_sync(struct tap *tap, const struct arguments *arguments, struct error *error);
bool perform_sync(struct tap *tap, const struct sync_options *options, struct error *error);
