/* A session description (SDP): where its first video is, and how that is packed. */
#pragma once

#include "base/text.h"

#include <libavcodec/codec_id.h>

struct description {
    /* The URLs for PLAY and for SETUP. */
    AVBPrint session_url, video_url;
    /* The lines that FFmpeg needs to unpack that video, and no address. */
    AVBPrint video;
    int payload_type;
    enum AVCodecID codec; /* H.264, H.265, or none for any other */
    bool encrypted;       /* SRTP */
};

/* `base` is the URL that was described, or the reply's Content-Base. Returns 0,
 * AVERROR_STREAM_NOT_FOUND or AVERROR(ENOMEM). Clear it whatever the outcome. */
int description_read(struct description *description, struct span text, struct span base);

/* Replaces what it says of the video with what was found in the packets. */
void description_correct(struct description *description, int payload_type, enum AVCodecID codec);

/* Also one that is zeroed. */
void description_clear(struct description *description);
