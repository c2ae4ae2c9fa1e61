/* The state and the kernels behind struct point_set. */
#pragma once

#include "gpu/image/components.h"
#include "gpu/points/lk.h"
#include "gpu/points/point_set.h"

enum {
    POINT_LEVELS = 4,
    /* Small, so that a window stays on one part of one object. */
    POINT_WINDOW = 11,
    /* The cells that blobs are divided into, shared equally among them. */
    POINT_CELLS = 2048,

    SHAKE_COLUMNS = 10,
    SHAKE_ROWS = 8,
    SHAKE_ANCHORS = SHAKE_COLUMNS * SHAKE_ROWS,
    /* Half size is precise enough, and the caller keeps level 0 for one frame only. */
    SHAKE_LEVEL = 1,
};

/* What the search needs of a blob. A whole one would cost the GPU registers. */
struct blob_sketch {
    float centre_x, centre_y;
    int area;
};

struct followed_point {
    struct vision_point point;
    float velocity_x, velocity_y; /* pixels a second, without shake */
    struct blob_sketch last_blob; /* that it lay on */
    int level;                    /* the coarsest that it is followed in */
    int misses;                   /* frames in a row off every blob */
    int cell;                     /* -1 if on no blob */
    bool alive;
};

/* The slots of the points in a cell; all 0 if it is empty. Slots are in order of age. */
struct cell_occupants {
    int oldest;   /* VISION_MAX_POINTS - slot */
    int youngest; /* slot + 1 */
};

struct seed {
    int x, y;
    float slope; /* 0 if the cell has no seed */
};

struct point_state {
    int count;
    uint32_t last_id;
    struct followed_point points[VISION_MAX_POINTS];
    struct cell_occupants occupants[POINT_CELLS];
    struct seed seeds[POINT_CELLS];
};

/* A corner of the reference view, and where the latest frame shows it. */
struct anchor {
    struct lk_position at, shift;
    bool usable, found;
    int trust; /* grows while it moves with the whole picture */
};

struct shake_state {
    struct shake shake, change; /* now, and since the frame before */
    struct shake origin;        /* the shake of the reference view */
    struct shake average;       /* of the last second's measurements */
    bool shaking;
    float age_s, stale_s, lost_s, rest_s;
    int most_agreeing; /* since the reference view was taken */
    bool new_view;     /* the next frame takes this one as the reference */
    unsigned finished_teams;
    struct anchor anchors[SHAKE_ANCHORS];
};

/* What the host reads after each frame. */
struct point_report {
    struct vision_point points[VISION_MAX_POINTS];
    int count;
    struct shake shake;
    bool new_view;
};

struct shake_args {
    struct pyramid reference, current;
    struct shake_state *state;
    struct point_report *report;
    float elapsed_s;
    int restart;
};

struct point_args {
    struct pyramid earlier, later;
    struct bit_mask earlier_mask, mask;
    struct blob_map blobs;
    struct point_state *state;
    const struct shake_state *shake;
    struct point_report *report;
    float elapsed_s;
};

struct point_kernels {
    void (*measure_shake)(struct vision_stream *stream, const struct shake_args *args);
    /* Follows, seeds, gathers the living points, and copies the mask to `earlier_mask`. */
    void (*update)(struct vision_stream *stream, const struct point_args *args);
};
DECLARE_KERNELS(point);
