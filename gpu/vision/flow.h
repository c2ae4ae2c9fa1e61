/* Dense optical flow on the first channel of a pair of frames, or of a video. */
#pragma once

#include "gpu/vision/core.h"

enum {
    VISION_FLOW_MAX_LEVELS = 32,
    VISION_FLOW_MAX_WINDOW = 41,
    VISION_FLOW_MAX_ZONES = 64,
};

enum vision_flow_method {
    VISION_FLOW_FARNEBACK,
    VISION_FLOW_LK,
};

struct vision_flow_params {
    enum vision_flow_method method;
    int levels;           /* full size included; those under 32 pixels to a side are left out */
    float pyramid_scale;  /* each level's size over that of the one below, 0.1..0.95 */
    bool fast_pyramid;    /* halve each level to get the next; needs a scale of 0.5 */
    int window;           /* pixels to a side: odd, from 3 */
    bool gaussian_window; /* instead of a box */
    int iterations;       /* per level, 1..100 */
    /* 0..100. Where a window has less texture than this, it keeps the flow that coarser levels and
     * its neighbours found, instead of falling to 0. The classic methods have none. */
    float damping;
    int radius;  /* Farnebäck: of the fitted neighbourhood, 5 or 7 */
    float sigma; /* Farnebäck: of the fit's Gaussian weights, 0.5..5 */
};

struct vision_flow_params vision_flow_defaults(enum vision_flow_method method);

/* What the earlier frame shows at a pixel, the later one shows this many pixels further on. */
struct vision_vector {
    float x, y;
};

struct vision_flow;

/* Frames are scaled to width x height. Every field below has that size, in tight rows. */
enum vision_status vision_flow_create(struct vision_stream *stream, int width, int height,
                                      const struct vision_flow_params *params,
                                      struct vision_flow **out);
void vision_flow_destroy(struct vision_flow *flow);

/* Takes the next frame; the one before it becomes the earlier of the pair. What was worked out for
 * a frame is kept, so video costs less than separate pairs. `frame` is not needed afterwards. */
enum vision_status vision_flow_push(struct vision_flow *flow, const struct vision_frame *frame);

/* Measures the flow between the last two frames and leaves it with the back end. `initial`, the
 * field to start from, may be NULL. */
enum vision_status vision_flow_compute(struct vision_flow *flow,
                                       const struct vision_vector *initial);

/* The calls below need a vision_flow_compute() since the last frame. */

enum vision_status vision_flow_read(struct vision_flow *flow, struct vision_vector *out);

/* The two quality measures of sparse Lucas-Kanade, over the window around each pixel or its central
 * 21x21 pixels. The error is 255 where the window has left the picture. */
enum vision_flow_quality {
    VISION_FLOW_ERROR,
    VISION_FLOW_MIN_EIGENVALUE,
};

enum vision_status vision_flow_quality(struct vision_flow *flow, enum vision_flow_quality kind,
                                       float *out);

struct vision_flow_zone {
    const uint8_t *inside;        /* non-zero for the zone's pixels */
    struct vision_vector heading; /* a direction to count apart, of length 1 */
    float min_cosine;             /* of the angle by which a pixel's flow may differ from it */
};

/* May be called at any time. `zone->inside` is not needed afterwards. */
enum vision_status vision_flow_add_zone(struct vision_flow *flow,
                                        const struct vision_flow_zone *zone);

/* Over the pixels of a zone that move; 0 where there are none. */
struct vision_zone_flow {
    struct vision_vector mean;
    float moving_share;  /* of the zone's pixels */
    float heading_share; /* of the moving ones, less what chance would give */
};

/* Fills in one entry for each zone, in the order they were added. `drift` is the motion of the
 * whole picture, which is taken off. A pixel moves if its flow is then at least `min_speed` pixels
 * long, explains a clear change between the two frames, and continues the flow of the call before.
 * So call it for every frame; the first call finds nothing. */
enum vision_status vision_flow_zones(struct vision_flow *flow, struct vision_vector drift,
                                     float min_speed, struct vision_zone_flow *out);
