/* The state and the kernels behind struct vision_flow.
 *
 * Both methods describe each pixel's neighbourhood by a few coefficients, once per frame and level.
 * An iteration compares them along the current flow, averages the normal equations that result over
 * a window, and solves those. */
#pragma once

#include "gpu/image/pyramid.h"
#include "gpu/vision/flow.h"

enum {
    FLOW_COEFFICIENTS = 5,
    FLOW_TERMS = 5,
    FLOW_MAX_RADIUS = VISION_FLOW_MAX_WINDOW / 2,
    FIT_MAX_RADIUS = 7,
    FIT_LK_RADIUS = 1,
    /* Rows have room for whole vectors, and for FIT_MAX_RADIUS more samples on either side. */
    FLOW_ROW_STEP = 16,
    FLOW_ROW_MARGIN = 2 * FLOW_ROW_STEP,
    WINDOW_FIRST_WEIGHT = 3,
    ZONE_SUBPIXELS = 64,
};

/* The size of a level. All of its buffers have rows of `stride` elements. */
struct flow_shape {
    int width, height, stride;
};

struct flow_field {
    float *x, *y;
};

/* Gaussian smoothing and linear resampling in one, of rows and then of columns. */
struct shrink_args {
    struct plane from;
    struct flow_shape shape;
    float *rows; /* from.width wide, in rows of `rows_stride` */
    int rows_stride;
    float *to;
    const float *taps; /* 2 * radius + 1 of them, with a 0 before and after */
    int radius;
};

/* A weighted least-squares fit, as separable filters. Index 0 is the centre. */
struct polynomial_fit {
    int radius;
    float plain[FIT_MAX_RADIUS + 1], first[FIT_MAX_RADIUS + 1], second[FIT_MAX_RADIUS + 1];
    float slope_scale, curve_offset, curve_scale, cross_scale;
};

struct expand_args {
    struct plane bytes;  /* the level's pixels, */
    const float *floats; /* unless they are here */
    struct flow_shape shape;
    struct polynomial_fit fit;
    void *coefficients; /* laid out as the back end likes */
    float *scratch;
};

/* Resamples a field into a finer level; without `from.x`, clears it. */
struct grow_args {
    struct flow_field from, to;
    struct flow_shape from_shape, shape;
    float factor;
};

struct iterate_args {
    const void *earlier, *later; /* coefficients */
    struct flow_field from, to;
    struct flow_shape shape;
    enum vision_flow_method method;
    int radius;
    int gaussian;
    float damping;
    /* The window's weights add up to 1. They have zeros on both sides. */
    float weights[VISION_FLOW_MAX_WINDOW + 3 * WINDOW_FIRST_WEIGHT];
    float *scratch;
};

/* A finished field with its two frames. */
struct flow_pair {
    struct plane earlier, later;
    struct flow_field field;
    struct flow_shape shape;
};

struct quality_args {
    struct flow_pair pair;
    enum vision_flow_quality kind;
    int window;
    float *out;
};

/* Lengths count in ZONE_SUBPIXELS, so that the order of adding does not matter. */
struct zone_sums {
    long long x, y, on_heading, moving, explained, pixels;
};

struct flow_zone {
    struct bit_mask inside;
    struct vision_vector heading;
    float min_cosine;
};

struct zone_args {
    struct flow_pair pair;
    struct flow_zone zone;
    struct flow_field before; /* the last field in which anything moved */
    struct vision_vector drift, drift_before;
    float min_speed;
    struct zone_sums *sums; /* zero beforehand */
};

struct flow_kernels {
    int coefficient_bytes; /* for each pixel */
    int scratch_rows;      /* of the first level's stride + 2 * FLOW_MAX_RADIUS floats */
    void (*shrink)(struct vision_stream *stream, const struct shrink_args *args);
    void (*expand)(struct vision_stream *stream, const struct expand_args *args);
    void (*grow)(struct vision_stream *stream, const struct grow_args *args);
    void (*iterate)(struct vision_stream *stream, const struct iterate_args *args);
};
DECLARE_KERNELS(flow);

struct flow_summary_kernels {
    void (*quality)(struct vision_stream *stream, const struct quality_args *args);
    void (*zone)(struct vision_stream *stream, const struct zone_args *args);
};
DECLARE_KERNELS(flow_summary);

struct flow_level {
    struct flow_shape shape;
    float scale;
    struct plane halved; /* of a fast pyramid */
    float *taps;         /* of the other kind */
    int tap_radius;
    void *coefficients[2];
};

struct vision_flow {
    struct arena arena;
    struct vision_flow_params params;
    struct flow_level levels[VISION_FLOW_MAX_LEVELS];
    int level_count;
    struct polynomial_fit fit;
    struct iterate_args iterate; /* what every iteration shares */
    struct planar_image frames[2];
    int latest, frame_count; /* counted up to 2 */
    struct flow_field fields[2];
    float *shrunk_rows, *shrunk;
    bool computed;            /* fields[0] is the flow into the latest frame */
    struct flow_field before; /* as in struct zone_args */
    struct vision_vector drift_before;
    int zone_count;
    struct flow_zone zones[VISION_FLOW_MAX_ZONES];
    struct zone_sums *zone_sums;
};

/* The smoothing that goes with a level's scale: its radius, and taps as shrink_args has them. */
int flow_smoothing_radius(float scale);
void flow_smoothing_taps(float scale, float *taps);
struct polynomial_fit flow_fit(const struct vision_flow_params *params);
/* Sets the radius, the kind and the weights of the window. */
void flow_window(const struct vision_flow_params *params, struct iterate_args *out);

/* vision_flow_push() without the wait: `frame` must stay valid until stream_wait(). */
enum vision_status flow_queue_frame(struct vision_flow *flow, const struct vision_frame *frame);
