/* An event's clip, made on request: an MP4 index in memory, followed by ranges of the recordings.
 */
#pragma once

#include "daemon/store/state.h"

/* As history_service.open_clip and close_clip. The same video gives the same bytes. */
bool clip_open(void *store, int64_t event, int max_frames, struct clip *out, struct error *error);
void clip_close(void *store, struct clip *clip);
