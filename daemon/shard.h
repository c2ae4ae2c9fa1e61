/* Which of several daemons takes a camera, by rendezvous hashing: every daemon reaches the same
 * answer alone, and one more daemon moves only the cameras that it takes. */
#pragma once

#include "config/settings.h"

/* Zeroed, it takes every camera. */
struct shard {
    int index, count;
};

/* "I/N", with I from 0 to N - 1. */
bool shard_parse(const char *text, struct shard *out, struct error *error);

/* `pinned` is the camera's `shard` setting. One past the count wraps round, so that the camera is
 * still watched, and by the same daemon as the others that name it. */
int shard_of(const char *camera, int pinned, int count);
