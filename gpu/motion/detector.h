/* Turns frames into masks and judged blobs, around the mixture model.
 *
 * For each frame: detector_queue(), stream_wait(), detector_learn(). The model learns last, so it
 * knows which pixels belong to objects, and only a few times a second. Each stage's maths is in
 * gpu/motion/math/detector/, and docs/internals/masks.md gives the reasons. */
#pragma once

#include "gpu/image/components.h"
#include "gpu/motion/mixture.h"
#include "gpu/points/point_set.h"

enum {
    TILE_ROWS = 8,     /* a tile is one word of a mask wide; quiet tiles are skipped */
    CREDIT_UNITS = 50, /* to a second */
};

/* The frame, lined up with the model. */
struct aligned_frame {
    struct planar_image image;
    bool resampled;
    int shift_x, shift_y;         /* from the model to the frame, in whole pixels */
    int left, top, right, bottom; /* the frame covers this much; right and bottom are outside */
};

enum {
    NODE_COLUMNS = 80, /* the most that a grid has, 65, in whole vectors */
    /* The frame's light against the model's is a gain, and the chroma added per level of luma by
     * sun, shade or white balance. */
    LIGHT_GAIN = 0,
    LIGHT_TINT_U,
    LIGHT_TINT_V,
    LIGHT_PARTS,
    VOTE_PARTS = LIGHT_PARTS + 1, /* a weighted light, and its weight */
};

typedef float node_values[NODE_COLUMNS];

/* Light and noise are kept on a coarse grid. Node (i, j) is at pixel (i, j) * side. */
struct node_row {
    /* From this frame. */
    node_values light[LIGHT_PARTS];
    node_values level;                          /* mean luma */
    node_values trust;                          /* how well the light explains the pixels here */
    node_values luma_residual, chroma_residual; /* what it leaves unexplained; -1 if unknown */
    node_values eroded_residual; /* the least of luma, here and some way off to each side */
    int32_t seen[NODE_COLUMNS];  /* SEEN_ flags: what lay here in the last mask */
    /* Kept from frame to frame. */
    node_values luma_variance, chroma_variance;
    node_values held_s;  /* how long an object has been here */
    node_values doubt_s; /* rises under a ghost and falls below 0 under an object */
    /* What pixels interpolate. The limits are differences that noise seldom reaches. */
    node_values ambient[LIGHT_PARTS], luma_limit, chroma_limit;
};

enum {
    SEEN_BLOB = 1,
    SEEN_OBJECT = 2,
    SEEN_GHOST = 4,
    SEEN_HELD = 8,
};

struct node_grid {
    int columns, rows, side_log2;
    struct node_row *nodes;
    float *votes;
};

/* Over the samples of one blob. */
struct blob_evidence {
    uint32_t edges, edge_frame, edge_background, contrast;
    uint32_t pixels, noise, stay, colour[3];
};

enum treatment {
    TREAT_LEARN,
    TREAT_HOLD,
    TREAT_PIN, /* hold, however long */
    TREAT_DOUBT,
    TREAT_HEAL,
};

/* What the host needs of each frame. */
struct detector_report {
    struct blob_list blobs;
    float gain;     /* of the whole picture */
    uint32_t heals; /* not 0 if pixels wait to be healed */
};

/* Everything in kernel memory. It never changes, so a graph need not update these arguments. */
struct detector_memory {
    struct mixture model;
    struct node_grid grid;
    struct aligned_frame *view;
    struct planar_image steady;
    struct planar_image update_image; /* in the memory of `blobs`, so only between frames */
    /* Lined up with the model. */
    struct plane score;
    struct plane credit, resting; /* while the model is young; youth.h explains them */
    uint8_t *busy_tiles;
    int *tile_queue; /* for the GPU: a count, 0 between frames, then the tiles to score */
    struct bit_mask changed, spared;
    /* In the order of shape_word(). On the GPU the first is `changed` itself. */
    struct bit_mask changed_columns, likely, certain, enclosed;
    /* Lined up with the frame. */
    struct bit_mask mask, ignored, held, healed;
    struct blob_map blobs;
    struct blob_evidence *evidence;
    uint8_t *treatments;
    struct detector_report *report;
};

struct steady_args {
    struct planar_image frame, steady;
    const struct shake *shake;
    struct aligned_frame *view;
};

struct light_args {
    struct node_grid grid;
    struct detector_report *report;
    float elapsed_s;    /* 0 leaves what the nodes keep as it is */
    float noise_step;   /* the share by which a variance moves toward this frame's residual */
    float quick_step;   /* the same where the residual is surely noise; larger in a young model */
    float noise_sigmas; /* of a limit */
    bool restart;
};

struct score_args {
    struct detector_memory memory;
    float floor_scale;                     /* of the least differences that count */
    float darkest_shadow, brightest_glint; /* as ratios to the model's luma */
    bool blurred;                          /* the model lacks detail */
};

struct judge_args {
    struct blob_list *list;
    struct blob_evidence *evidence;
    uint8_t *treatments;
    int min_object_area;
    struct vision_feedback feedback;
};

struct verdict_args {
    struct detector_memory memory;
    float hold_s; /* how long an object that stands still stays in the mask */
};

struct update_args {
    struct detector_memory memory;
    float relight_share; /* of the gain, to move into the model */
    float initial_variance;
    float young_s; /* since the last update, while the model is young; otherwise 0 */
    bool adopt;    /* heal every pixel that is not held */
};

struct detector_kernels {
    void (*steady)(struct vision_stream *stream, const struct steady_args *args);
    void (*survey)(struct vision_stream *stream, const struct detector_memory *memory);
    void (*light)(struct vision_stream *stream, const struct light_args *args);
    void (*score)(struct vision_stream *stream, const struct score_args *args);
    void (*shape)(struct vision_stream *stream, const struct detector_memory *memory);
    void (*examine)(struct vision_stream *stream, const struct verdict_args *args);
    void (*judge)(struct vision_stream *stream, const struct judge_args *args);
    void (*paint)(struct vision_stream *stream, const struct verdict_args *args);
    /* Prepares the update image and has the mixture learn it. The CPU does both a tile at a
     * time, and writes neither that image nor the mixture's own mask. */
    void (*learn)(struct vision_stream *stream, const struct update_args *args,
                  const struct mixture_update_args *mixture);
};
DECLARE_KERNELS(detector);

enum model_state {
    MODEL_EMPTY,    /* the next frame becomes the background */
    MODEL_RESTORED, /* from a reduced picture; the next frame gives it detail */
    MODEL_READY,
};

struct detector {
    struct vision_stream *stream;
    struct detector_memory memory;
    enum model_state state;
    float age_s;                           /* of the model */
    float since_update_s, since_relight_s; /* since it last learned, and last took in the gain */
    float scene_change_s;                  /* how long most of the picture has differed from it */
    float speckle; /* 0..1: how much specks all over the picture have raised the floors */
    bool saw_blob; /* there has been a blob since it last learned */
    bool is_young; /* as of the last model update */
    uint32_t update_count;
};

/* `report` is in kernel memory. Bad arguments fail the arena. */
void detector_allocate(struct detector *detector, struct arena *arena,
                       const struct vision_motion_shape *shape, struct detector_report *report);

/* Queues the mask and the blobs of `frame`, which must stay as it is until the next one comes. */
void detector_queue(struct detector *detector, const struct planar_image *frame,
                    const struct shake *shake, const struct vision_motion_params *params);

/* Queues what the model takes from that frame; `report` is the host's copy. Returns true
 * if the view has changed so much that the model starts again with the next frame. */
bool detector_learn(struct detector *detector, const struct detector_report *report,
                    const struct vision_motion_params *params);

/* Even a frozen frame overwrites what one frame hands to the next. This queues a copy of that to
 * `aside`, which has detector_carried_bytes() of kernel memory, or `back` from it. */
size_t detector_carried_bytes(const struct detector *detector);
void detector_copy_carried(const struct detector *detector, uint8_t *aside, bool back);

/* Queues the replacing of the model by `picture`, which has the model's size but less detail. */
void detector_restore(struct detector *detector, const struct planar_image *picture);
