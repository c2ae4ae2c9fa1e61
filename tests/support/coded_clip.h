/* A small still video, encoded in memory. */
#pragma once

#include <libavcodec/avcodec.h>

enum {
    SIDE = 128,
    GOP = 12,
    FRAMES = 12 * GOP,
    FPS = 4,
};

struct recipe {
    const char *encoder, *option, *settings;
};

#define X264(more) \
    ((struct recipe){"libx264", "x264-params", "keyint=12:scenecut=0:b-adapt=0:slices=2:" more})
#define X265(more)                                                                             \
    ((struct recipe){"libx265", "x265-params",                                                 \
                     "log-level=error:keyint=12:scenecut=0:b-adapt=0:slices=2:ctu=16:pools=1:" \
                     "rc-lookahead=4:" more})

struct coded_clip {
    AVCodecParameters *format;
    AVPacket *packets[FRAMES];
};

/* Its pixels are from `level` to 15 above. Times are microseconds, from 10 frames on. */
struct coded_clip coded_clip_encode(struct recipe recipe, int level);
void coded_clip_free(struct coded_clip *clip);
