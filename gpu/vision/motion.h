/* One camera's motion analysis: background model, mask, blobs and tracked points.
 * Positions are pixels of the analysed size. */
#pragma once

#include "gpu/vision/core.h"

enum {
    VISION_MAX_BLOBS = 256,
    VISION_MAX_POINTS = 1024,
    VISION_MAX_REGIONS = 64,
    VISION_MAX_CELLS = 256, /* to a side */
};

struct vision_motion;

/* Fixed for the model's life. */
struct vision_motion_shape {
    int width, height; /* frames are scaled to this */
    int channels;      /* 1 or 3 */
    int modes;         /* 1..8 */
};

/* A region applies to the blobs whose centre it holds; of several, the smallest does. */
enum vision_region_kind {
    VISION_REGION_HOLD, /* a confirmed object: never learn it */
    VISION_REGION_HEAL, /* a ghost or a settled object: make it background now */
};

struct vision_region {
    struct vision_box box;
    enum vision_region_kind kind;
};

/* What the scene has concluded so far, for the next frame. */
struct vision_feedback {
    bool relearn;    /* the view has changed: start again from this frame */
    bool monochrome; /* the picture has no colour, as under infrared */
    int region_count;
    struct vision_region regions[VISION_MAX_REGIONS];
};

struct vision_motion_params {
    float elapsed_s;   /* since the previous frame; 0 for the first */
    float memory_s;    /* of the background; still objects last five of these */
    float sensitivity; /* 1..10 */
    bool frozen;       /* classify without learning */
    const struct vision_feedback *feedback; /* may be NULL */
};

/* From one frame's outline alone. */
enum vision_verdict {
    VISION_BLOB_UNSURE, /* light, water or camouflage: learned within seconds */
    VISION_BLOB_OBJECT, /* its edge is in the frame: held */
    VISION_BLOB_GHOST,  /* its edge is in the background: healed within a second */
};

struct vision_blob {
    struct vision_box box;
    int area; /* pixels */
    float centre_x, centre_y;
    /* The mean step across the outline, in levels summed over the channels. */
    float edge_frame, edge_background;
    float contrast;    /* mean luma difference from the background, just inside the outline */
    float flicker;     /* how restless the background is here: 0 still, 1 rippling water */
    uint8_t colour[3]; /* mean Y, U, V */
    enum vision_verdict verdict;
};

struct vision_point {
    uint32_t id;
    int blob; /* the blob it lies on, or -1 */
    int age;  /* frames tracked; 0 when just seeded */
    float x, y;
    float dx, dy; /* since the previous frame */
    float error;  /* mean absolute grey difference between the two windows */
    float min_eigenvalue;
};

/* The picture in square cells, at most 256 to a side, row by row. */
struct vision_cells {
    int width, height;
    int side;                  /* pixels: a power of two, at least 2 */
    const uint8_t *foreground; /* share of each cell in the mask, 0..255 */
    const uint8_t *brightness; /* mean of the frame's first channel */
    const uint8_t *colour[2];  /* means of the other two; NULL for grey */
};

/* Valid until the next update. Blobs are the largest ones, in a repeatable order. */
struct vision_motion_result {
    int width, height;
    int blob_count, point_count;
    const struct vision_blob *blobs;
    const struct vision_point *points;
    struct vision_cells cells;
    float foreground_share;
    float gain;             /* the light on the whole picture, relative to the model's */
    bool scene_changed;     /* most of the picture differs, so the next frame starts a new model */
    float shake_x, shake_y; /* where the picture sits relative to the model */
};

enum vision_status vision_motion_create(struct vision_stream *stream,
                                        const struct vision_motion_shape *shape,
                                        struct vision_motion **out);
void vision_motion_destroy(struct vision_motion *motion);

/* Analyses one frame of any size and waits for the result. `frame` is not needed afterwards.
 * The same frames and parameters give the same results on every run. */
enum vision_status vision_motion_update(struct vision_motion *motion,
                                        const struct vision_frame *frame,
                                        const struct vision_motion_params *params,
                                        struct vision_motion_result *out);

/* What `frame` would show against the model as it stands, with the last frame's shake: blobs and
 * cells, but no points. Nothing that later updates or pictures depend on changes, though the last
 * result is no longer valid. A model that has to start anew reports `scene_changed`. */
enum vision_status vision_motion_probe(struct vision_motion *motion,
                                       const struct vision_frame *frame,
                                       const struct vision_motion_params *params,
                                       struct vision_motion_result *out);

/* Pixels that are non-zero in `ignored` (analysed size, tight rows) never reach the mask.
 * NULL ignores nothing. */
enum vision_status vision_motion_ignore(struct vision_motion *motion, const uint8_t *ignored);

/* The last frame's mask at the analysed size, in tight rows: 255 moving, 0 not. */
enum vision_status vision_motion_mask(struct vision_motion *motion, uint8_t *out);

/* The background image, scaled into `out`. */
enum vision_status vision_motion_background(struct vision_motion *motion,
                                            const struct vision_picture *out);

/* A checkpoint is the background at reduced size, under 1 MB at 1080p. With it a new model tells
 * objects from background in its first frame. It suits any back end and any number of modes. */
size_t vision_motion_checkpoint_bytes(const struct vision_motion *motion);

/* Fails before the first frame. */
enum vision_status vision_motion_save(struct vision_motion *motion, uint8_t *out);

/* Refuses a checkpoint that is damaged or of another version, size or number of channels, and
 * leaves the model as it was. If the view has changed since, the next frame reports that. */
enum vision_status vision_motion_restore(struct vision_motion *motion, const uint8_t *checkpoint,
                                         size_t bytes);
