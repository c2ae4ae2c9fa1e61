/* Which of several daemons takes a camera, by rendezvous hashing: every daemon reaches the same
 * answer alone, and one more daemon moves only the cameras that it takes. */
#pragma once

#include "base/error.h"

enum {
    SHARD_MAX_COUNT = 1024
};

/* Zeroed, it takes every camera. */
struct shard {
    int index, count;
};

/* "I/N", with I from 0 to N - 1. */
bool shard_parse(const char *text, struct shard *out, struct error *error);

bool shard_takes(struct shard shard, const char *camera);
