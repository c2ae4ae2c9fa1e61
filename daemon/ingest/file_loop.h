/* A file as a camera: its packets over and over, each with the moment it is due. */
#pragma once

#include "daemon/ingest/video_file.h"

/* Starts zeroed, except for `path`. */
struct file_loop {
    const char *path;
    struct video_file file;
    bool reopened;      /* the last packet is the first of a lap: the file may be another */
    double timestamp_s; /* of the last packet, counted on from lap to lap; NAN without one */
    double due_s;       /* when to deliver it, on the monotonic clock */

    double last_decode_s, lap_offset_s, lap_end_s;
    bool warned; /* that the file is cut short */
};

bool file_loop_read(struct file_loop *loop, AVPacket *packet, struct error *error);
void file_loop_close(struct file_loop *loop);

/* In seconds; NAN when it is unset. */
double timestamp_seconds(int64_t timestamp, const AVStream *stream);
