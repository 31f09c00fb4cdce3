/* Turns a batch into an object's bytes: gzip, then base64, each if it is asked for. */
#pragma once

#include "io/spool.h"

struct encoder *encoder_new(bool compresses, bool encodes_base64, struct spool *out);

/* `context` is the encoder, to suit spill_read. */
bool encoder_add(void *context, struct view bytes, struct error *error);

bool encoder_finish(struct encoder *encoder, struct error *error);

void encoder_free(struct encoder *encoder);
