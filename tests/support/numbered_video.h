/* Each picture's brightness is its number, so a decoded clip says which pictures it holds.
 * Packets are dated around the present and handed in at once; nothing waits for real time. */
#pragma once

#include "tests/support/store_rig.h"

#include <libavcodec/avcodec.h>

enum {
    FRAME_US = 250000,
    FRAME_COUNT = 220,
    EVENT_FRAME = 130, /* the one taken now */
    PRE_ROLL_FRAMES = 20,
    BLACK = 16,
};

struct video {
    AVCodecParameters *format;
    AVPacket *packets[FRAME_COUNT];
    int sent;
    double event_time;
};

struct playback {
    int first, last; /* picture numbers */
    int count;
    int64_t start_us;
    uint32_t tag;
};

void video_encode(struct video *video, const char *codec, int keyframe_interval);
void video_send_until(struct store_rig *rig, struct video *video, int end);
void await_finished_segments(int count);
/* One event, now, in the middle of the video. */
void video_record(struct store_rig *rig, const char *codec, int keyframe_interval, int segments);
struct playback play_file(const char *path);
struct playback play_and_close(struct store_rig *rig, struct clip clip);
struct playback play_clip(struct store_rig *rig, int64_t event);
