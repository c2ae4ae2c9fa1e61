/* The light and the noise at each node of the grid.
 *
 * Light changes smoothly across the picture and keeps the texture; an object does neither. So each
 * node fits one gain to the pixels around it, and votes for that gain as far as it explains them
 * and agrees with the neighbours. Where votes are missing, those of a wider area fill in. */
#pragma once

#include "gpu/motion/math/detector/nodes.h"

#define SURE_WEIGHT 0.3F    /* a node with this much weight around it needs no help */
#define LIGHT_STEP 0.3F     /* between neighbours, as a share; more is an object's edge */
#define DEEPEST_SHADE 0.55F /* of the whole picture's gain; darker is an object */
#define NOISE_REACH 0.2F    /* of the height; what is restless this far around is no one body */

#define LEVEL_NODES(side) ((side)*ROUND_UP(side, LANES))

enum {
    /* 65 nodes to a side halve to 33, 17, 9, 5, 3, 2 and 1, and a vector may be read past them. */
    COARSE_NODES = LEVEL_NODES(33) + LEVEL_NODES(17) + LEVEL_NODES(9) + LEVEL_NODES(5) +
                   LEVEL_NODES(3) + LEVEL_NODES(2) + LEVEL_NODES(1) + LANES,
};

/* Room for the levels above the grid itself, which fits in a block's shared memory. */
struct light_pyramid {
    float votes[COARSE_NODES * VOTE_PARTS], lights[COARSE_NODES * LIGHT_PARTS];
};

struct light_vote {
    struct light sum;
    lane_f weight;
};

/* A row holds each part in turn, `stride` apart. */
struct node_level {
    int columns, rows, stride;
    float *votes, *lights;
};

LANE_FN struct node_level node_level(const struct node_grid *grid, struct light_pyramid *pyramid,
                                     int depth)
{
    struct node_level level = {grid->columns, grid->rows, ROUND_UP(grid->columns, LANES),
                               grid->votes, NULL};
    for (int i = 0, first = 0; i < depth; i++) {
        level.columns = DIVIDE_UP(level.columns, 2);
        level.rows = DIVIDE_UP(level.rows, 2);
        level.stride = ROUND_UP(level.columns, LANES);
        level.votes = pyramid->votes + first * VOTE_PARTS;
        level.lights = pyramid->lights + first * LIGHT_PARTS;
        first += level.stride * level.rows;
    }
    return level;
}

/* Nodes of one row, moved inside the level. */
struct node_span {
    int row, first;
    lane_i offset;
};

/* No column is under `least`. */
LANE_FN struct node_span node_span(struct node_level level, int least, lane_i column, int y)
{
    int first = WITHIN(least, 0, level.columns - 1);
    struct node_span span = {WITHIN(y, 0, level.rows - 1), first,
                             clamp_i(column, 0, level.columns - 1) - first};
    return span;
}

/* `read` is pick_f32 or gather_near_f32. */
#define READ_PART(read, level, values, parts, span, part)                                  \
    read((level).values + ((span).row * (parts) + (part)) * (level).stride + (span).first, \
         (span).offset)
#define READ_LIGHT(...)                                                                 \
    {                                                                                   \
        READ_PART(__VA_ARGS__, 0), READ_PART(__VA_ARGS__, 1), READ_PART(__VA_ARGS__, 2) \
    }
#define READ_VOTE(read, level, span)                                     \
    {                                                                    \
        READ_LIGHT(read, level, votes, VOTE_PARTS, span),                \
            READ_PART(read, level, votes, VOTE_PARTS, span, LIGHT_PARTS) \
    }

LANE_FN void store_vote(struct node_level level, int x, int y, struct light_vote vote)
{
    float *to = level.votes + y * VOTE_PARTS * level.stride + x;
    store_light(to, level.stride, vote.sum);
    store_f32(to + LIGHT_PARTS * level.stride, vote.weight);
}

LANE_FN struct light_vote no_vote(void)
{
    struct light_vote vote = {{splat_f(0), splat_f(0), splat_f(0)}, splat_f(0)};
    return vote;
}

LANE_FN void add_light(struct light *sum, struct light light, lane_f share)
{
    sum->gain += share * light.gain;
    sum->tint_u += share * light.tint_u;
    sum->tint_v += share * light.tint_v;
}

LANE_FN void add_vote(struct light_vote *pool, struct light_vote vote, float share)
{
    add_light(&pool->sum, vote.sum, splat_f(share));
    pool->weight += share * vote.weight;
}

/* The mean of the votes and of `help`, which has the given weight. */
LANE_FN struct light count_votes(struct light_vote votes, struct light help, lane_f weight)
{
    struct light mean = no_vote().sum;
    add_light(&votes.sum, help, weight);
    add_light(&mean, votes.sum, 1 / (votes.weight + weight));
    return mean;
}

/* The nodes `reach` away on side 0 to 3: left, right, above, below. */
LANE_FN struct node_span span_beside(struct node_level level, int x, int y, int side, int reach)
{
    int offset = (side % 2 * 2 - 1) * reach, left = side < 2 ? x + offset : x;
    return node_span(level, left, left + lane_index(), side < 2 ? y : y + offset);
}

LANE_FN int noise_reach(struct node_level level)
{
    return GREATER((int)(NOISE_REACH * (float)level.rows + 0.5F), 1);
}

/* These two are a morphological opening of the residuals: it keeps a restless area, up to its
 * border, and removes whatever is narrower. */
LANE_FN void erode_residuals(const struct node_grid *grid, struct node_level level, int x, int y)
{
    lane_f least = max_f(load_f32(grid->nodes[y].luma_residual + x), splat_f(0));
    UNROLLED
    for (int side = 0; side < 4; side++) {
        struct node_span span = span_beside(level, x, y, side, noise_reach(level));
        lane_f residual = pick_f32(grid->nodes[span.row].luma_residual + span.first, span.offset);
        least = select_f(residual >= 0, min_f(least, residual), least);
    }
    store_f32(grid->nodes[y].eroded_residual + x, least);
}

LANE_FN lane_f wide_residual(const struct node_grid *grid, struct node_level level, int x, int y)
{
    lane_f most = load_f32(grid->nodes[y].eroded_residual + x);
    UNROLLED
    for (int side = 0; side < 4; side++) {
        struct node_span span = span_beside(level, x, y, side, noise_reach(level));
        most =
            max_f(most, pick_f32(grid->nodes[span.row].eroded_residual + span.first, span.offset));
    }
    return most;
}

LANE_FN void cast_votes(const struct light_args *args, struct node_level level, int x, int y)
{
    struct node_row *row = args->grid.nodes + y;
    struct light light = load_light(row->light[0] + x, NODE_COLUMNS);
    lane_f step = splat_f(0);
    UNROLLED
    for (int side = 0; side < 4; side++) {
        struct node_span span = span_beside(level, x, y, side, 1);
        const struct node_row *other = args->grid.nodes + span.row;
        lane_f gain = pick_f32(other->light[LIGHT_GAIN] + span.first, span.offset);
        lane_f change = abs_f(gain - light.gain) / (gain + light.gain);
        step = select_f(pick_f32(other->luma_residual + span.first, span.offset) >= 0,
                        max_f(step, change), step);
    }
    struct light_vote vote = no_vote();
    vote.weight = load_f32(row->trust + x) * fade(step * (2 / LIGHT_STEP));
    /* Weak, not void: when the whole picture goes dark, these are all the votes there are. */
    lane_mask weak = (light.gain < DEEPEST_SHADE * args->report->gain) |
                     ((load_i32(row->seen + x) & SEEN_HELD) != 0);
    if (!args->restart)
        vote.weight = select_f(weak, vote.weight * 1e-3F, vote.weight);
    add_light(&vote.sum, light, vote.weight);
    store_vote(level, x, y, vote);
    erode_residuals(&args->grid, level, x, y);
}

LANE_FN struct light_vote pool_votes(struct node_level fine, int x, int y)
{
    struct light_vote pool = no_vote();
    UNROLLED
    for (int i = 0; i < 4; i++) {
        int left = 2 * x + i % 2;
        struct node_span span = node_span(fine, left, left + 2 * lane_index(), 2 * y + i / 2);
        struct light_vote vote = READ_VOTE(gather_near_f32, fine, span);
        add_vote(&pool, vote, 0.25F);
    }
    return pool;
}

LANE_FN struct light settle_light(struct node_level level, struct node_level coarse, int x, int y)
{
    struct light_vote near = no_vote();
    UNROLLED
    for (int i = 0; i < 9; i++) {
        int left = x + i % 3 - 1;
        struct node_span span = node_span(level, left, left + lane_index(), y + i / 3 - 1);
        struct light_vote vote = READ_VOTE(pick_f32, level, span);
        add_vote(&near, vote, (i % 3 == 1 ? 0.5F : 0.25F) * (i / 3 == 1 ? 0.5F : 0.25F));
    }
    struct light wider = no_vote().sum;
    if (lane_any(near.weight < SURE_WEIGHT)) {
        lane_i column = x + lane_index();
        UNROLLED
        for (int i = 0; i < 4; i++) {
            struct node_span span =
                node_span(coarse, x / 2 - 1, (column >> 1) + i % 2 * ((column & 1) * 2 - 1),
                          y / 2 + i / 2 * (y % 2 * 2 - 1));
            struct light light = READ_LIGHT(pick_f32, coarse, lights, LIGHT_PARTS, span);
            add_light(&wider, light, splat_f((i % 2 ? 0.25F : 0.75F) * (i / 2 ? 0.25F : 0.75F)));
        }
    }
    return count_votes(near, wider, max_f(SURE_WEIGHT - near.weight, splat_f(0)));
}

/* On the GPU one block shares the nodes of a level, and waits between levels. */
#ifdef __CUDACC__
#define EACH_NODE(level, x, y)       \
    for (int i_ = threadIdx.x, x, y; \
         y = i_ / (level).columns, x = i_ % (level).columns, y < (level).rows; i_ += blockDim.x)
#define IS_FIRST_THREAD (threadIdx.x == 0)
#define FINISH_LEVEL() __syncthreads()
#else
#define EACH_NODE(level, x, y)                  \
    for (int(y) = 0; (y) < (level).rows; (y)++) \
        for (int(x) = 0; (x) < (level).columns; (x) += LANES)
#define IS_FIRST_THREAD true
#define FINISH_LEVEL() (void)0
#endif

LANE_FN void spread_light(const struct light_args *args, struct light_pyramid *pyramid)
{
    const struct node_grid *grid = &args->grid;
    struct node_level level = node_level(grid, pyramid, 0);
    EACH_NODE (level, x, y)
        cast_votes(args, level, x, y);
    int depth = 0;
    do {
        FINISH_LEVEL();
        struct node_level fine = level;
        level = node_level(grid, pyramid, ++depth);
        EACH_NODE (level, x, y)
            store_vote(level, x, y, pool_votes(fine, x, y));
    } while (level.columns * level.rows > 1);
    if (IS_FIRST_THREAD) {
        struct light unchanged = {splat_f(1), splat_f(0), splat_f(0)};
        struct light_vote all = {load_light(level.votes, level.stride),
                                 load_f32(level.votes + LIGHT_PARTS * level.stride)};
        store_light(level.lights, level.stride, count_votes(all, unchanged, splat_f(1e-6F)));
        args->report->gain = level.lights[0];
        args->report->heals = 0;
    }
    while (depth > 0) {
        FINISH_LEVEL();
        struct node_level coarse = level;
        level = node_level(grid, pyramid, --depth);
        EACH_NODE (level, x, y) {
            struct light light = settle_light(level, coarse, x, y);
            if (depth > 0) {
                store_light(level.lights + y * LIGHT_PARTS * level.stride + x, level.stride, light);
            } else {
                store_light(grid->nodes[y].ambient[0] + x, NODE_COLUMNS, light);
                age_nodes(args, grid->nodes + y, x, wide_residual(grid, level, x, y));
            }
        }
    }
}
