/* Every frame of a video file, in order, as fast as it is asked for, and the same on every run. */
#pragma once

#include "daemon/ingest/doze.h"
#include "daemon/ingest/frame.h"

struct file_reader;

struct file_reader_params {
    const char *path;
    /* NVDEC is used when both are given and are CUDA's. They must outlive the reader. */
    struct vision_device *device;
    struct vision_stream *stream;
    int threads; /* for software decoding; 0: as many as help */
    bool dozes;  /* as a camera with `decode = on_activity`: not every frame, and needs reports */
};

struct file_info {
    const char *codec; /* static */
    int width, height;
    int rate_numerator, rate_denominator; /* frames per second; 25/1 when the file does not say */
    double duration_s;                    /* 0 when unknown */
};

struct file_reader *file_reader_open(const struct file_reader_params *params, struct error *error);
void file_reader_describe(const struct file_reader *reader, struct file_info *out);

/* Gives the next frame, for the caller to free, or NULL at the end. A damaged stretch is flagged or
 * skipped; a file that cannot be read, is cut short, or has under two frames fails at its end. */
bool file_reader_next(struct file_reader *reader, struct video_frame **out, struct error *error);

/* As source_report(). */
bool file_reader_report(struct file_reader *reader, enum activity_level activity);

struct file_doze {
    uint64_t frames, skipped; /* read so far, and never decoded */
    double read_s;            /* the time of the newest one read */
    const char *hindrance;    /* the last lasting reason to stay awake, or NULL */
};

/* Only for a reader that dozes. */
struct file_doze file_reader_doze(const struct file_reader *reader);

/* The share of the file that has been read, 0..1. */
double file_reader_progress(const struct file_reader *reader);

void file_reader_close(struct file_reader *reader);
