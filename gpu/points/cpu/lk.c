#include "gpu/points/math/lk.h"

static void follow(struct vision_stream *stream, const struct lk_args *args)
{
    (void)stream;
    struct lk_window window;
    lk_window_shape(&window, args->params.window, args->earlier.channels);
    for (int i = 0; i < args->count; i++)
        args->tracks[i] =
            lk_follow(&window, &args->earlier, &args->later, 0, &args->params, args->tracks[i]);
}

DEFINE_KERNELS(lk) = {.follow = follow};
