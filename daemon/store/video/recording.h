/* Writes one video file: a fragmented MP4, which is playable up to its last whole second whatever
 * happens to the process. Failures show in the store's status. One thread at a time. */
#pragma once

#include "daemon/ingest/decode/framer.h"
#include "daemon/store/state.h"

#include <libavformat/avformat.h>

struct recording;

/* The keyframe at which a recording begins. */
struct recording_start {
    const AVCodecParameters *format;
    struct vision_orientation orientation; /* as it is signalled */
    int64_t pts_us;
};

/* NULL after a failure, and when the disk is full. */
struct recording *recording_open(struct store *store, const char *camera,
                                 const struct framer *framer, struct recording_start start);

/* Whether a keyframe of this format belongs in the same file. */
bool recording_continues(const struct recording *recording, const AVCodecParameters *format);

/* Takes a packet as the tap gave it, and may change it. After a failure, close the recording. */
bool recording_write(struct recording *recording, AVPacket *packet);

/* Finishes the file and sets the pointer, which may hold NULL, to NULL. */
void recording_close(struct recording **pointer);

/* The unit of time in recordings and clips. */
#define VIDEO_TIME_BASE ((AVRational){1, 90000})

/* Whether one MP4 track can hold pictures of both formats. */
bool video_same_format(const AVCodecParameters *a, const AVCodecParameters *b);

/* An MP4 muxer with one track of H.264 or H.265 as browsers want it, and no output yet. */
AVFormatContext *video_muxer_create(const AVCodecParameters *format,
                                    struct vision_orientation orientation);
