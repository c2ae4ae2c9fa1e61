/* What a packet that is flagged as a keyframe asks of a decoder that starts at it. */
#pragma once

#include "daemon/ingest/input/packet_queue.h"

enum keyframe_kind {
    KEYFRAME_CLOSED,  /* an IDR picture, which clears the decoder; or neither H.264 nor H.265 */
    KEYFRAME_OPEN,    /* starts an open GOP: the decoder keeps its references, and uses them */
    KEYFRAME_GRADUAL, /* intra refresh: the picture is whole only many frames later */
};

/* `keyframe` must have its `format`. One that cannot be read counts as open. */
enum keyframe_kind keyframe_kind_of(const struct queued_packet *keyframe);

/* Whether it gives a whole picture, whatever its decoder has seen before. */
bool keyframe_is_intact_idr(const struct queued_packet *keyframe);
