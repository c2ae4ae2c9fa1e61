/* A few seconds of a camera's packets in memory, for `vigil bench` to decode over and over. */
#pragma once

#include "daemon/ingest/input/video_file.h"

enum {
    BENCH_CLIP_MAX_PACKETS = 500
};

struct bench_clip {
    struct video_file file;
    double fps, bytes_per_s;
    int count;
    AVPacket *packets[BENCH_CLIP_MAX_PACKETS]; /* the first is a keyframe */
};

/* Reads the start of a file or, without a `path`, encodes a scene of people walking as 1080p25
 * H.264. Call bench_clip_free() either way. */
bool bench_clip_load(struct bench_clip *clip, const char *path, struct error *error);
void bench_clip_free(struct bench_clip *clip);
