#include "gpu/motion/mixture.h"

#include <math.h>

struct mixture_params mixture_classic(int channels, uint32_t frame)
{
    return (struct mixture_params){
        .rate = 1.0F / (frame < 200 ? frame + 1 : 200),
        .threshold = 2.5F * 2.5F,
        .background_ratio = 0.7F,
        .min_variance = 15.0F * 15 * channels,
        .initial_variance = 30.0F * 30 * channels,
        .initial_weight = 0.05F,
        .frame = frame,
    };
}

/* One mode of every pixel: a mean per channel, a variance and a share of the weight. */
static size_t mode_bytes(const struct mixture *model)
{
    return sizeof(uint16_t) * (model->channels + 2) * model->stride * model->height;
}

/* With one block more, for the modes that are unused. */
static size_t others_bytes(const struct mixture *model)
{
    return mode_bytes(model) * (model->modes - 1) +
           sizeof(uint16_t) * (model->channels + 2) * MODE_BLOCK_PIXELS;
}

static size_t blocks_bytes(const struct mixture *model)
{
    size_t blocks = (size_t)model->stride / MODE_BLOCK_PIXELS * model->height * (model->modes - 1);
    return sizeof *model->blocks * (1 + blocks);
}

struct mixture mixture_allocate(struct arena *arena, int width, int height, int channels, int modes)
{
    struct mixture model = {.width = width, .height = height, .channels = channels, .modes = modes};
    if (arena->status == VISION_OK)
        arena->status = size_check("the analysed picture", width, height);
    if (channels != 1 && channels != 3)
        arena->status =
            vision_fail(VISION_INVALID, "a model has 1 or 3 channels, not %d", channels);
    if (modes < 1 || modes > MIXTURE_MAX_MODES)
        arena->status = vision_fail(VISION_INVALID, "a model has 1 to %d modes, not %d",
                                    MIXTURE_MAX_MODES, modes);
    if (arena->status != VISION_OK)
        return model;
    model.stride = ROUND_UP(width, IMAGE_ALIGNMENT);
    model.leading = arena_device(arena, mode_bytes(&model));
    model.others = arena_device(arena, others_bytes(&model));
    if (arena->stream->target != TARGET_CUDA)
        model.blocks = arena_device(arena, blocks_bytes(&model));
    return model;
}

void mixture_clear(struct vision_stream *stream, const struct mixture *model)
{
    stream_fill(stream, model->leading, 0, mode_bytes(model));
    stream_fill(stream, model->others, 0, others_bytes(model));
    if (model->blocks)
        stream_fill(stream, model->blocks, 0, blocks_bytes(model));
}

/* At a slow rate a step is far less than one unit of the fixed point. Multiples of the golden
 * ratio cover the unit evenly, so such a step is taken in just the right share of the frames. */
static float dither_for(uint32_t frame)
{
    return ((float)(frame * 0x9e3779b9U >> 10) + 0.5F) / (1 << 22) - 0.5F;
}

struct mixture_update_args mixture_plan_update(const struct mixture *model,
                                               const struct planar_image *frame,
                                               const struct mixture_params *params,
                                               const struct bit_mask *foreground)
{
    struct mixture_update_args args = {*model, *frame, *foreground, *params,
                                       dither_for(params->frame)};
    /* Just under 1, so that rounding never carries a value past its target and out of range. */
    args.params.rate = fminf(params->rate, 0.99F);
    return args;
}

void mixture_update(struct vision_stream *stream, const struct mixture *model,
                    const struct planar_image *frame, const struct mixture_params *params,
                    const struct bit_mask *foreground)
{
    struct mixture_update_args args = mixture_plan_update(model, frame, params, foreground);
    KERNELS(stream, mixture)->update(stream, &args);
}

void mixture_background(struct vision_stream *stream, const struct mixture *model,
                        float background_ratio, const struct planar_image *out)
{
    struct mixture_background_args args = {*model, *out, background_ratio};
    KERNELS(stream, mixture)->background(stream, &args);
}
