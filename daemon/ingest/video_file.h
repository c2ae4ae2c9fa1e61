/* The packets of a local file's main video stream. */
#pragma once

#include "base/error.h"

#include <libavformat/avformat.h>

struct video_file {
    AVFormatContext *container;
    AVStream *stream;
    AVRational rate; /* frames per second; a guess when the file does not say */
    bool cut_short;  /* more was promised; certain only once reading has reached the end */
    bool last_partial;
};

/* `path` is only ever a path, whatever it looks like. */
bool video_file_open(struct video_file *file, const char *path, struct error *error);
void video_file_close(struct video_file *file);

/* av_read_frame() for that stream alone. A file that is cut short ends with AVERROR_EOF too. */
int video_file_read(struct video_file *file, AVPacket *packet);

/* Fails if the file is known to be cut short. Formats that state no length, such as MPEG-TS and
 * bare H.264, never are. */
bool video_file_check_whole(const struct video_file *file, const char *path, struct error *error);
