/* Every frame of a video file, in order, as fast as it is asked for, and the same on every run. */
#pragma once

#include "daemon/ingest/decode/front.h"
#include "daemon/ingest/input/video_file.h"

struct file_reader {
    /* For the caller to read, and to report activity to. */
    struct video_file file;
    struct decoder_front front;
    const char *hindrance; /* the last lasting reason to stay awake, or NULL */

    const char *path;
    AVPacket *packet;
    int64_t frames;
    double start_s;          /* is added to the file's times on the way to the front */
    double origin_s, last_s; /* the front's time of the first frame, and ours of the last */
};

/* `path` is borrowed. After a failure too, end it with file_reader_close(). */
bool file_reader_open(struct file_reader *reader, const char *path, struct decoding_params decoding,
                      struct error *error);
/* Harmless on a zeroed one. */
void file_reader_close(struct file_reader *reader);

/* Gives the next frame, for the caller to free, or NULL at the end. A damaged stretch is flagged or
 * skipped; a file that cannot be read, is cut short, or has under two frames fails at its end. */
bool file_reader_next(struct file_reader *reader, struct video_frame **out, struct error *error);

/* The share of the file that has been read, 0..1. */
double file_reader_progress(const struct file_reader *reader);
