/* Where the vision library's statuses become errors. */
#pragma once

#include "base/error.h"
#include "gpu/vision.h"

/* True for VISION_OK. Otherwise fills `error` from the calling thread's vision_error(). */
bool vision_ok(enum vision_status status, struct error *error);

/* Whether any call so far found its GPU poisoned. Only a new process recovers from that. */
bool vision_device_lost(void);
