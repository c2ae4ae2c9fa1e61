/* Decodes the stored picture of a moment. */
#pragma once

#include "daemon/ingest/decode/frame.h"
#include "daemon/store/store.h"

/* The one that was on screen at this Unix time, from the camera's largest video. ERROR_NOT_FOUND
 * where there is none. Any thread. */
struct video_frame *recorded_frame(struct store *store, const char *camera, double time,
                                   struct error *error);
