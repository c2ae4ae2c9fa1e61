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

struct mixture mixture_allocate(struct arena *arena, int width, int height, int channels, int modes)
{
    struct mixture model = {NULL, NULL, width, height, 0, channels, modes};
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
    model.others = arena_device(arena, mode_bytes(&model) * (modes - 1));
    return model;
}

void mixture_clear(struct vision_stream *stream, const struct mixture *model)
{
    stream_fill(stream, model->leading, 0, mode_bytes(model));
    stream_fill(stream, model->others, 0, mode_bytes(model) * (model->modes - 1));
}

/* At a slow rate a step is far less than one unit of the fixed point. Multiples of the golden
 * ratio cover the unit evenly, so such a step is taken in just the right share of the frames. */
static float dither_for(uint32_t frame)
{
    return ((float)(frame * 0x9e3779b9U >> 10) + 0.5F) / (1 << 22) - 0.5F;
}

void mixture_update(struct vision_stream *stream, const struct mixture *model,
                    const struct planar_image *frame, const struct mixture_params *params,
                    const struct bit_mask *foreground)
{
    struct mixture_update_args args = {*model, *frame, *foreground, *params,
                                       dither_for(params->frame)};
    /* Just under 1, so that rounding never carries a value past its target and out of range. */
    args.params.rate = fminf(params->rate, 0.99F);
    KERNELS(stream, mixture)->update(stream, &args);
}

void mixture_background(struct vision_stream *stream, const struct mixture *model,
                        float background_ratio, const struct planar_image *out)
{
    struct mixture_background_args args = {*model, *out, background_ratio};
    KERNELS(stream, mixture)->background(stream, &args);
}
