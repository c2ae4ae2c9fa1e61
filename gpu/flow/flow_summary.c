/* Dense flow: what is read from a finished field. */
#include <math.h>
#include <string.h>

#include "gpu/flow/flow.h"
#include "gpu/points/lk.h"

static enum vision_status finished_pair(const struct vision_flow *flow, struct flow_pair *out)
{
    *out = (struct flow_pair){flow->frames[!flow->latest].planes[0],
                              flow->frames[flow->latest].planes[0], flow->fields[0],
                              flow->levels[0].shape};
    return flow->computed ? VISION_OK
                          : vision_fail(VISION_INVALID, "the last frame's flow is not computed");
}

static void download(struct vision_flow *flow, float *to, size_t to_stride, const float *from)
{
    struct flow_shape shape = flow->levels[0].shape;
    stream_copy_rows(flow->arena.stream, to, to_stride * sizeof *to, from,
                     shape.stride * sizeof *from, shape.width * sizeof *from, shape.height);
}

enum vision_status vision_flow_read(struct vision_flow *flow, struct vision_vector *out)
{
    struct flow_pair pair;
    if (finished_pair(flow, &pair) != VISION_OK)
        return VISION_INVALID;
    /* Each row arrives in place as all its x, then all its y, and is interleaved there. */
    size_t width = pair.shape.width;
    download(flow, (float *)out, 2 * width, pair.field.x);
    download(flow, (float *)out + width, 2 * width, pair.field.y);
    enum vision_status status = stream_wait(flow->arena.stream);
    float row[2 * VISION_MAX_SIDE];
    for (int y = 0; status == VISION_OK && y < pair.shape.height; y++, out += width) {
        memcpy(row, out, width * sizeof *out);
        for (size_t x = 0; x < width; x++)
            out[x] = (struct vision_vector){row[x], row[width + x]};
    }
    return status;
}

enum vision_status vision_flow_quality(struct vision_flow *flow, enum vision_flow_quality kind,
                                       float *out)
{
    struct vision_stream *stream = flow->arena.stream;
    struct quality_args args = {
        .kind = kind, .window = flow->params.window, .out = flow->fields[1].x};
    if (finished_pair(flow, &args.pair) != VISION_OK)
        return VISION_INVALID;
    if (args.window > LK_MAX_WINDOW)
        args.window = LK_MAX_WINDOW;
    KERNELS(stream, flow_summary)->quality(stream, &args);
    download(flow, out, args.pair.shape.width, args.out);
    return stream_wait(stream);
}

static size_t component_bytes(const struct vision_flow *flow)
{
    return sizeof(float) * flow->levels[0].shape.stride * flow->levels[0].shape.height;
}

enum vision_status vision_flow_add_zone(struct vision_flow *flow,
                                        const struct vision_flow_zone *zone)
{
    if (flow->zone_count == VISION_FLOW_MAX_ZONES)
        return vision_fail(VISION_INVALID, "flow is measured in at most %d zones",
                           VISION_FLOW_MAX_ZONES);
    struct arena *arena = &flow->arena;
    struct flow_shape shape = flow->levels[0].shape;
    if (!flow->before.y)
        flow->before = (struct flow_field){arena_device(arena, component_bytes(flow)),
                                           arena_device(arena, component_bytes(flow))};
    struct flow_zone added = {bit_mask_allocate(arena, shape.width, shape.height), zone->heading,
                              zone->min_cosine};
    enum vision_status status = arena->status;
    if (status == VISION_OK)
        status = bit_mask_write(arena->stream, &added.inside, zone->inside);
    if (status == VISION_OK)
        flow->zones[flow->zone_count++] = added;
    return status;
}

static float ratio(long long part, long long whole)
{
    return whole > 0 ? (float)((double)part / (double)whole) : 0;
}

/* Subtracts the pixels expected to follow the heading by chance, estimated from those whose flow
 * did not continue. */
static long long beyond_chance(const struct zone_sums *sums, const struct flow_zone *zone)
{
    const double chance = 0.2;
    double sector = acos(fmin(fmax(zone->min_cosine, -1), 1)) / M_PI;
    long long expected = llround((double)(sums->explained - sums->moving) * chance * sector);
    return sums->on_heading > expected ? sums->on_heading - expected : 0;
}

enum vision_status vision_flow_zones(struct vision_flow *flow, struct vision_vector drift,
                                     float min_speed, struct vision_zone_flow *out)
{
    struct vision_stream *stream = flow->arena.stream;
    struct zone_args args = {.before = flow->before,
                             .drift = drift,
                             .drift_before = flow->drift_before,
                             .min_speed = min_speed};
    if (finished_pair(flow, &args.pair) != VISION_OK)
        return VISION_INVALID;
    if (!isfinite(drift.x) || !isfinite(drift.y) || !(min_speed >= 0))
        return vision_fail(VISION_INVALID,
                           "a drift of (%g, %g) with a least speed of %g is not possible", drift.x,
                           drift.y, min_speed);
    struct zone_sums sums[VISION_FLOW_MAX_ZONES];
    stream_fill(stream, flow->zone_sums, 0, sizeof sums);
    for (int i = 0; i < flow->zone_count; i++) {
        args.zone = flow->zones[i];
        args.sums = flow->zone_sums + i;
        KERNELS(stream, flow_summary)->zone(stream, &args);
    }
    stream_copy(stream, sums, flow->zone_sums, flow->zone_count * sizeof *sums);
    enum vision_status status = stream_wait(stream);
    bool moved = false;
    for (int i = 0; status == VISION_OK && i < flow->zone_count; i++) {
        moved |= sums[i].explained > 0;
        long long moving = sums[i].moving;
        out[i] = (struct vision_zone_flow){
            {ratio(sums[i].x, moving * ZONE_SUBPIXELS), ratio(sums[i].y, moving * ZONE_SUBPIXELS)},
            ratio(moving, sums[i].pixels),
            ratio(beyond_chance(sums + i, flow->zones + i), moving)};
    }
    /* A repeated frame has no flow, so the next is compared with the last field that had some. */
    if (moved) {
        stream_copy(stream, flow->before.x, args.pair.field.x, component_bytes(flow));
        stream_copy(stream, flow->before.y, args.pair.field.y, component_bytes(flow));
        flow->drift_before = drift;
    }
    return status;
}
