/* The mixture of Gaussians background model (KaewTraKulPong and Bowden, 2001).
 * gpu/motion/math/mixture_state.h has the layout and gpu/motion/math/mixture.h the maths. */
#pragma once

#include "gpu/image/image.h"

enum {
    MIXTURE_MAX_MODES = 8,
    MODE_BLOCK_PIXELS = 16, /* the widest vector */
};

/* Nearly every pixel matches its leading mode, so that mode is kept apart from the others. */
struct mixture {
    uint16_t *leading, *others;
    uint32_t *blocks; /* on the CPU: how many blocks of `others` are in use, then by whom */
    int width, height;
    int stride; /* pixels, as in a plane of this width */
    int channels, modes;
};

/* Variances are summed over the channels. */
struct mixture_params {
    float rate;             /* 0..1; at 0 the model classifies and does not change */
    float threshold;        /* a mode matches under this many variances of squared distance */
    float background_ratio; /* the leading modes that first pass this weight are background */
    float min_variance;
    float initial_variance, initial_weight;
    uint32_t frame; /* counts updates, to vary the rounding */
    /* NULL, or the words of a mask of pixels that neither learn nor count as foreground. */
    const uint32_t *held;
};

/* The paper's settings for a model that has learned `frame` frames. */
struct mixture_params mixture_classic(int channels, uint32_t frame);

/* An empty model: the first frame it learns is all background. Bad arguments fail the arena. */
struct mixture mixture_allocate(struct arena *arena, int width, int height, int channels,
                                int modes);

/* These queue work. Images and masks have the model's size and channels. */
void mixture_clear(struct vision_stream *stream, const struct mixture *model);
void mixture_update(struct vision_stream *stream, const struct mixture *model,
                    const struct planar_image *frame, const struct mixture_params *params,
                    const struct bit_mask *foreground);
/* The weighted mean of each pixel's background modes; `out` has full-size chroma. */
void mixture_background(struct vision_stream *stream, const struct mixture *model,
                        float background_ratio, const struct planar_image *out);

struct mixture_update_args {
    struct mixture model;
    struct planar_image frame;
    struct bit_mask foreground;
    struct mixture_params params;
    float dither; /* -0.5..0.5, added before every rounding */
};

/* What mixture_update() gives its kernel. */
struct mixture_update_args mixture_plan_update(const struct mixture *model,
                                               const struct planar_image *frame,
                                               const struct mixture_params *params,
                                               const struct bit_mask *foreground);

struct mixture_background_args {
    struct mixture model;
    struct planar_image out;
    float background_ratio;
};

struct mixture_kernels {
    void (*update)(struct vision_stream *stream, const struct mixture_update_args *args);
    void (*background)(struct vision_stream *stream, const struct mixture_background_args *args);
};
DECLARE_KERNELS(mixture);
