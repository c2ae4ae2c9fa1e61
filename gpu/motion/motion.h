/* What motion.c and checkpoint.c share. */
#pragma once

#include "gpu/motion/detector.h"

/* What comes back from the device for each frame. */
struct frame_report {
    struct detector_report detected;
    uint8_t cells[]; /* foreground, then each channel */
};

struct vision_motion {
    struct vision_stream *stream;
    struct arena arena;
    struct planar_image frames[2]; /* used in turn: points are followed from the previous one */
    struct detector detector;
    struct point_set *points;
    struct vision_cells cells;
    struct frame_report *device_report, *report;
    size_t report_bytes;
    const struct shake *shake; /* of the last frame, in kernel memory */
    uint8_t *set_aside;        /* during a probe; allocated by the first */
    struct shake mean_shake;   /* over the last seconds */
    uint32_t frame_count;
};
