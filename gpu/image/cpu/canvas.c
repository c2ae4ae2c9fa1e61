#include "gpu/image/math/canvas.h"

/* In strips, so that the source rows which a quarter turn crosses stay in the cache. */
static void turn(struct vision_stream *stream, const struct turn_args *args)
{
    (void)stream;
    const struct turn_args job = *args;
    for (int left = 0; left < job.to.width; left += IMAGE_ALIGNMENT)
        for (int y = 0; y < job.to.height; y++)
            for (int x = left; x < left + IMAGE_ALIGNMENT && x < job.to.width; x += LANES)
                turn_samples(&job, x, y);
}

static void hide(struct vision_stream *stream, const struct hide_args *args)
{
    (void)stream;
    const struct hide_args job = *args;
    for (int y = 0; y < job.plane.height; y++)
        for (int left = 0; left < job.plane.width; left += 32)
            for (int x = left; x < left + 32 && hidden_bits(&job, x, y); x += LANES)
                hide_samples(&job, x, y);
}

DEFINE_KERNELS(canvas) = {.turn = turn, .hide = hide};
