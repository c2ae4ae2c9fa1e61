/* A frame's tracks, copied into one immutable, reference-counted block. Any thread. */
#pragma once

#include "base/records.h"

/* The copy starts with one reference. NULL without memory. */
const struct tracks *result_create(const struct tracks *tracks);
const struct tracks *result_retain(const struct tracks *result);
/* Takes NULL. */
void result_release(const struct tracks *result);
