/* A decoded picture and when it was taken. */
#pragma once

#include "base/error.h"
#include "daemon/ingest/input/picture_shape.h"

/* Immutable, so any thread may read it. Whoever was given it owns it. */
struct video_frame {
    struct vision_frame pixels;
    struct picture_shape shape; /* as it is signalled; see framer.h before showing any pixel */
    /* Stream time, later in each frame than in the one before, across reconnects too. A live
     * source keeps it near clock_monotonic_s(); a file reader counts from 0. */
    double time_s;
    double wall_s;    /* time_s as Unix time; from a file reader, the same as time_s */
    double arrival_s; /* clock_monotonic_s() when its packet came in; from a file, the
                       * `time_s` up to which that has been read */
    int64_t pts_us;   /* of its packet, as the decoder tells */
    bool keyframe;
    bool damaged;           /* data was lost since the last keyframe: expect smears */
    bool reconnected;       /* the first after a lost connection */
    bool on_trial;          /* a sleeping camera's keyframe: see decoder_front_report() */
    struct AVFrame *buffer; /* holds the pixels */
};

/* Any thread; NULL is ignored. A frame may outlive its source, but not the vision stream, and
 * queued GPU work that reads it must have finished. NVDEC lends few surfaces: hold at most two
 * frames of a source when asking it for another. */
void video_frame_free(struct video_frame *frame);

/* Takes the pixels out of `decoded`, converting only a layout that vision_frame cannot describe.
 * `converter` caches the conversion: start it at NULL and end it with sws_freeContext(). */
struct SwsContext;
struct video_frame *video_frame_take(struct AVFrame *decoded, struct SwsContext **converter,
                                     struct error *error);
