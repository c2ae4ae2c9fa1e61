#include "gpu/points/point_kernels.h"

struct point_set {
    struct vision_stream *stream;
    /* The last frame, the one before, and the reference view; the reference may be one of those. */
    struct pyramid pyramids[3];
    int latest, earlier, reference;
    bool started;
    float elapsed_s;
    struct bit_mask earlier_mask;
    struct point_state *points;
    struct shake_state *shake;
    struct point_report *report;
};

struct point_set *point_set_allocate(struct arena *arena, int width, int height)
{
    struct point_set *set = arena_pinned(arena, sizeof *set);
    if (!set)
        return NULL;
    set->stream = arena->stream;
    for (int i = 0; i < 3; i++)
        set->pyramids[i] = pyramid_allocate(arena, width, height, 1, POINT_LEVELS, POINT_WINDOW);
    set->earlier_mask = bit_mask_allocate(arena, width, height);
    set->points = arena_device(arena, sizeof *set->points);
    set->shake = arena_device(arena, sizeof *set->shake);
    set->report = arena_pinned(arena, sizeof *set->report);
    return arena->status == VISION_OK ? set : NULL;
}

const struct shake *point_set_begin(struct point_set *set, const struct plane *luma,
                                    float elapsed_s, bool restart)
{
    if (set->report->new_view)
        set->reference = set->latest;
    set->earlier = set->latest;
    set->latest = 0;
    while (set->latest == set->earlier || set->latest == set->reference)
        set->latest++;
    struct pyramid *pyramid = &set->pyramids[set->latest];
    pyramid->levels[0][0] = *luma;
    pyramid_build(set->stream, pyramid, pyramid->level_count);

    struct shake_args args = {
        .reference = set->pyramids[set->reference],
        .current = *pyramid,
        .state = set->shake,
        .report = set->report,
        .elapsed_s = elapsed_s,
        .restart = restart || !set->started || pyramid->level_count <= SHAKE_LEVEL,
    };
    KERNELS(set->stream, point)->measure_shake(set->stream, &args);
    set->started = true;
    set->elapsed_s = elapsed_s;
    return &set->shake->shake;
}

void point_set_update(struct point_set *set, const struct bit_mask *mask,
                      const struct blob_map *blobs)
{
    /* Velocities divide by it, and two frames may carry one timestamp. */
    const float shortest_s = 0.001F;
    struct point_args args = {
        .earlier = set->pyramids[set->earlier],
        .later = set->pyramids[set->latest],
        .earlier_mask = set->earlier_mask,
        .mask = *mask,
        .blobs = *blobs,
        .state = set->points,
        .shake = set->shake,
        .report = set->report,
        .elapsed_s = set->elapsed_s > shortest_s ? set->elapsed_s : shortest_s,
    };
    KERNELS(set->stream, point)->update(set->stream, &args);
}

void point_set_result(const struct point_set *set, struct vision_motion_result *out)
{
    out->points = set->report->points;
    out->point_count = set->report->count;
    out->shake_x = set->report->shake.x;
    out->shake_y = set->report->shake.y;
}
