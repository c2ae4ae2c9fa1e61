#include "gpu/points/math/lk.h"

template <int channels>
static __global__ void __launch_bounds__(TEAM_BLOCK)
    follow_tracks(const __grid_constant__ struct lk_args args)
{
    int index = team_index();
    if (index >= args.count)
        return;
    struct lk_window window;
    lk_window_shape(&window, args.params.window, channels, LK_MAX_WINDOW);
    struct lk_track track =
        lk_follow(&window, &args.earlier, &args.later, 0, &args.params, args.tracks[index]);
    team_sync();
    if (team_member() == 0)
        args.tracks[index] = track;
}

static void follow(struct vision_stream *stream, const struct lk_args *args)
{
    launch(stream, args->earlier.channels == 1 ? follow_tracks<1> : follow_tracks<3>,
           DIVIDE_UP(args->count, BLOCK_TEAMS), TEAM_BLOCK, *args);
}

DEFINE_KERNELS(lk) = {.follow = follow};
