/* The packets of a local file's main video stream. */
#pragma once

#include "base/error.h"
#include "daemon/ingest/input/picture_shape.h"

#include <libavformat/avformat.h>

/* The file's own time while that goes forward, and one frame later where it does not. */
struct file_clock {
    double time_s;          /* of the last packet; the first has 0 */
    double highest_s;       /* of all so far */
    bool in_decoding_order; /* as in AVI, the packets do not say when they are shown */
    int64_t packets;

    int64_t last_timestamp;
    int64_t anchor_timestamp; /* one whose time is `anchor_s` */
    double anchor_s;
};

struct video_file {
    AVFormatContext *container;
    AVStream *stream;
    struct picture_shape shape; /* as the container says; its packets carry the orientation */
    AVRational rate;            /* frames per second; a guess when the file does not say */
    bool cut_short; /* more was promised; certain only once reading has reached the end */
    bool ended;
    struct file_clock clock;

    bool joined;       /* a keyframe has come */
    bool last_partial; /* the last packet was incomplete */
};

/* `path` is only ever a path, whatever it looks like. Close it after a failure too. */
bool video_file_open(struct video_file *file, const char *path, struct error *error);
/* Starts again, as not every format can seek; the clock goes on. A zeroed one is opened. */
bool video_file_reopen(struct video_file *file, const char *path, struct error *error);
void video_file_close(struct video_file *file);

/* av_read_frame() for that stream alone, from its first keyframe on. A file that is cut short ends
 * with AVERROR_EOF too. */
int video_file_read(struct video_file *file, AVPacket *packet);

/* Fails if the file is known to be cut short. Formats that state no length, such as MPEG-TS and
 * bare H.264, never are. */
bool video_file_check_whole(const struct video_file *file, const char *path, struct error *error);
