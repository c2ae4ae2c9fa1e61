/* The quality of a pixel's flow and the mean flow of zones, each for a team. */
#pragma once

#include "gpu/flow/math/flow.h"
#include "gpu/points/math/lk.h"

enum {
    ZONE_MIN_CHANGE = 6, /* grey levels; flow spreads over plain ground, but change does not */
    ZONE_PROBES = 9,
    ZONE_PROBE_SPACING = 2,
    ZONE_MAX_SPEED = 2048, /* so that a row's sums fit 32 bits */
};

#define ZONE_MAX_REST 0.35F        /* of the change, once the flow is followed */
#define ZONE_MIN_COSINE 0.9F       /* between the flows of two frames in a row */
#define ZONE_MIN_SPEED_RATIO 0.45F /* of the two; enough for a dropped frame */

LANE_FN void flow_rate_pixel(struct lk_window *window, const struct quality_args *args, int x,
                             int y)
{
    const struct flow_pair *pair = &args->pair;
    int index = y * pair->shape.stride + x;
    struct lk_stencil everything = {NULL, 0};
    struct lk_params no_steps = {args->window, 1, 0, 0, 0, true};
    struct lk_track track = {{(float)x, (float)y},
                             {(float)x + pair->field.x[index], (float)y + pair->field.y[index]},
                             255,
                             0,
                             false};
    lk_refine(window, &pair->earlier, &pair->later, everything, &no_steps, &track);
    if (args->kind == VISION_FLOW_ERROR)
        lk_measure_error(window, &pair->later, &track);
    if (team_member() == 0)
        args->out[index] =
            args->kind == VISION_FLOW_ERROR ? track.error : fmaxf(track.min_eigenvalue, 0);
}

LANE_FN lane_f sample_between(const struct plane *plane, lane_i x, lane_i y, lane_f right,
                              lane_f down)
{
    lane_i index =
        clamp_i(y, 0, plane->height - 2) * plane->stride + clamp_i(x, 0, plane->width - 2);
    const uint8_t *upper = plane->data, *lower = upper + plane->stride;
    return flow_blend(
        flow_blend(to_float(gather_u8(upper, index)), to_float(gather_u8(upper + 1, index)), right),
        flow_blend(to_float(gather_u8(lower, index)), to_float(gather_u8(lower + 1, index)), right),
        down);
}

/* Noise, rain and light also give some flow, but following it does not undo the change they made.
 */
LANE_FN lane_mask flow_explains_change(const struct flow_pair *pair, int x, int y, lane_f flow_x,
                                       lane_f flow_y, lane_mask wanted)
{
    int stride = pair->earlier.stride;
    if (!lane_any(wanted) || y < ZONE_PROBE_SPACING + 1 ||
        y + ZONE_PROBE_SPACING >= pair->shape.height)
        return lane_from_bits(0);
    lane_f earlier[ZONE_PROBES], change = splat_f(0), rest = splat_f(0);
    UNROLLED
    for (int i = 0; i < ZONE_PROBES; i++) {
        int index = y * stride + x + (i / 3 - 1) * ZONE_PROBE_SPACING * stride +
                    (i % 3 - 1) * ZONE_PROBE_SPACING;
        earlier[i] = to_float(load_u8(pair->earlier.data + index));
        change += abs_f(to_float(load_u8(pair->later.data + index)) - earlier[i]);
    }
    lane_i column = lane_index() + x;
    wanted &= (change >= (float)(ZONE_MIN_CHANGE * ZONE_PROBES)) &
              (column >= (int)ZONE_PROBE_SPACING) &
              (column < pair->shape.width - ZONE_PROBE_SPACING);
    if (!lane_any(wanted))
        return wanted;
    struct flow_target target = flow_target(pair->shape, column, y, flow_x, flow_y);
    UNROLLED
    for (int i = 0; i < ZONE_PROBES; i++)
        rest += abs_f(sample_between(&pair->later, target.x + (i % 3 - 1) * ZONE_PROBE_SPACING,
                                     target.y + (i / 3 - 1) * ZONE_PROBE_SPACING, target.right,
                                     target.down) -
                      earlier[i]);
    return wanted & (rest < change * ZONE_MAX_REST);
}

/* Raindrops and spokes may be matched with their neighbours, but rarely the same way in two frames
 * running. */
LANE_FN lane_mask flow_continues(const struct zone_args *args, int x, int y, lane_f flow_x,
                                 lane_f flow_y, lane_f length)
{
    struct flow_shape shape = args->pair.shape;
    lane_i origin = clamp_i(y - round_to_int(flow_y), 0, shape.height - 1) * shape.stride +
                    clamp_i(lane_index() + x - round_to_int(flow_x), 0, shape.width - 1);
    lane_f before_x = gather_f32(args->before.x, origin) - args->drift_before.x;
    lane_f before_y = gather_f32(args->before.y, origin) - args->drift_before.y;
    lane_f length_before = sqrt_f(before_x * before_x + before_y * before_y);
    return (before_x * flow_x + before_y * flow_y > length * length_before * ZONE_MIN_COSINE) &
           (min_f(length, length_before) > max_f(length, length_before) * ZONE_MIN_SPEED_RATIO);
}

LANE_FN lane_i zone_subpixels(lane_mask moving, lane_f length)
{
    return select_i(
        moving,
        round_to_int(clamp_f(length, -ZONE_MAX_SPEED, ZONE_MAX_SPEED) * (float)ZONE_SUBPIXELS),
        splat_i(0));
}

LANE_FN lane_i zone_count(lane_mask counted)
{
    return select_i(counted, splat_i(1), splat_i(0));
}

LANE_FN struct zone_sums zone_row(const struct zone_args *args, int y)
{
    const struct flow_pair *pair = &args->pair;
    const struct flow_zone *zone = &args->zone;
    lane_i sum_x = splat_i(0), sum_y = sum_x, on_heading = sum_x, moving = sum_x, explained = sum_x,
           pixels = sum_x;
    TEAM_FOR (vector, DIVIDE_UP(pair->shape.width, LANES)) {
        int x = vector * LANES, index = y * pair->shape.stride + x;
        lane_mask inside =
            lane_from_bits(zone->inside.words[y * zone->inside.stride_words + x / 32] >> x % 32);
        if (!lane_any(inside))
            continue;
        lane_f flow_x = load_f32(pair->field.x + index) - args->drift.x;
        lane_f flow_y = load_f32(pair->field.y + index) - args->drift.y;
        lane_f length = sqrt_f(flow_x * flow_x + flow_y * flow_y);
        lane_f along = flow_x * zone->heading.x + flow_y * zone->heading.y;
        lane_mask moves =
            flow_explains_change(pair, x, y, flow_x + args->drift.x, flow_y + args->drift.y,
                                 inside & (length >= args->min_speed));
        pixels += zone_count(inside);
        if (!lane_any(moves))
            continue;
        explained += zone_count(moves);
        moves &= flow_continues(args, x, y, flow_x, flow_y, length);
        sum_x += zone_subpixels(moves, flow_x);
        sum_y += zone_subpixels(moves, flow_y);
        on_heading += zone_count(moves & (along > length * zone->min_cosine));
        moving += zone_count(moves);
    }
    struct zone_sums sums = {team_sum(sum_i(sum_x)),      team_sum(sum_i(sum_y)),
                             team_sum(sum_i(on_heading)), team_sum(sum_i(moving)),
                             team_sum(sum_i(explained)),  team_sum(sum_i(pixels))};
    return sums;
}
