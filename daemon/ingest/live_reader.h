/* The frames of a live source, in real time. One thread at a time: the camera's. */
#pragma once

#include "daemon/ingest/decode/front.h"
#include "daemon/ingest/input/source.h"

struct live_reader {
    struct decoder_front front; /* for the caller to report activity to */

    struct source *source;
    struct decoding_status status;
    bool was_behind;
    double waited_until_s, sharing_until_s; /* a while after each last happened */
    const char *logged_obstacle;
};

/* `source` must be `decoded`. In the end, close the reader's `front`. */
void live_reader_init(struct live_reader *reader, struct source *source,
                      struct decoding_params decoding);

/* The next frame, for the caller to free; or NULL once the monotonic `deadline_s` has passed,
 * after source_wake(), after source_stop(), or now and then while it waits to borrow a decoder.
 *
 * A backlog that is shrinking is delivered whole. When it is not, the newest frame wins, and
 * packets before the newest keyframe are not decoded. Size and layout may change at any frame. */
struct video_frame *live_reader_next(struct live_reader *reader, double deadline_s);
