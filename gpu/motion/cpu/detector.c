#include "gpu/motion/math/detector/light.h"
#include "gpu/motion/math/detector/verdict.h"

#include "gpu/motion/cpu/learn.h"
#include "gpu/motion/cpu/shape.h"

static void steady(struct vision_stream *stream, const struct steady_args *args)
{
    (void)stream;
    describe_view(args);
    for (int c = 0; is_shaken(args) && c < args->frame.channels; c++) {
        struct plane from = args->frame.planes[c], to = args->steady.planes[c];
        struct plane_shift shift = plane_shift(args, c);
        for (int y = 0; y < from.height; y++)
            for (int x = 0; x < from.width; x += LANES)
                steady_pixels(&from, &to, shift, x, y);
    }
}

/* Rows are sampled, in too many streams for the hardware to foresee, and with many cameras none is
 * in the cache. This asks for the means and the frame's pixels of one word of a mask. */
LANE_FN void prefetch_pixels(const struct mixture *model, const struct aligned_frame *view, int x,
                             int y)
{
    y = LESSER(y, model->height - 1);
    UNROLLED
    for (int c = 0; c < model->channels; c++) {
        const struct plane *plane = &view->image.planes[c];
        __builtin_prefetch(plane->data + (y >> (c > 0)) * plane->stride + (x >> (c > 0)));
        __builtin_prefetch(leading_field(model, model->channels, c, x, y));
    }
}

/* Lane i is the sum over vectors[i]. Those are overwritten. */
LANE_FN lane_i sum_each(lane_i *vectors)
{
    UNROLLED
    for (int count = LANES / 2; count > 0; count /= 2) {
        UNROLLED
        for (int i = 0; i < count; i++)
            vectors[i] = add_pairs(vectors[2 * i], vectors[2 * i + 1]);
    }
    return vectors[0];
}

/* The arguments are copies, so that the compiler knows no store changes them. */
LANE_FN void survey_nodes(struct detector_memory memory, struct aligned_frame view, int channels)
{
    memory.model.channels = view.image.channels = channels;
    const struct node_grid *grid = &memory.grid;
    int side = 1 << grid->side_log2;
    EACH_NODE (*grid, first, row) {
        lane_i parts[SURVEY_SUMS][LANES], sums[SURVEY_SUMS];
        for (size_t field = 0; field < sizeof *grid->nodes; field += sizeof(node_values))
            __builtin_prefetch((char *)&grid->nodes[row] + field + first * sizeof(float), 1);
        for (int lane = 0; lane < LANES; lane++) {
            int column = first + lane, right = LESSER((column + 1) * side, memory.model.width);
            for (int x = (column * side + 31) & ~31; x < right; x += 32) {
                UNROLLED
                for (int i = 0; i < SURVEY_ROWS; i++)
                    prefetch_pixels(&memory.model, &view, x,
                                    row * side + side / 2 +
                                        (2 * i + 1) * (side / (2 * SURVEY_ROWS)));
            }
            lane_i node[SURVEY_SUMS] = {0};
            if (column < grid->columns)
                survey_pixels(&memory, &view, column, row, 0, LANES, node);
            UNROLLED
            for (int i = 0; i < SURVEY_SUMS; i++)
                parts[i][lane] = node[i];
        }
        for (int i = 0; i < SURVEY_SUMS; i++)
            sums[i] = sum_each(parts[i]);
        fit_nodes(grid, first, row, sums);
    }
}

static void survey(struct vision_stream *stream, const struct detector_memory *memory)
{
    (void)stream;
    if (memory->model.channels == 1)
        survey_nodes(*memory, *memory->view, 1);
    else
        survey_nodes(*memory, *memory->view, 3);
}

static void light(struct vision_stream *stream, const struct light_args *args)
{
    (void)stream;
    struct light_pyramid pyramid;
    spread_light(args, &pyramid);
}

LANE_FN bool tile_is_busy(const struct score_args *args, const struct aligned_frame *view, int left,
                          int top)
{
    int probes = 0;
    EACH_PROBED_ROW (row)
        prefetch_pixels(&args->memory.model, view, left, top + TILE_ROWS + row);
    for (int x = left; x < left + 32; x += 2 * LANES) {
        struct tile_ambience ambience = tile_ambience(&args->memory.grid, x, 2, top);
        EACH_PROBED_ROW (row)
            probes += COUNT_BITS(lane_bits(probe_pixels(args, view, &ambience, x, top, row)));
    }
    return probes >= BUSY_PROBES;
}

/* All that scoring reads of a tile, but for the further modes. */
LANE_FN void prefetch_tile(const struct detector_memory *memory, const struct aligned_frame *view,
                           int left, int top)
{
    const struct mixture *model = &memory->model;
    for (int y = top; y < LESSER(top + TILE_ROWS, model->height); y++) {
        prefetch_pixels(model, view, left, y);
        __builtin_prefetch(leading_field(model, model->channels, 0, GREATER(left - 1, 0), y));
        __builtin_prefetch(leading_field(model, model->channels, 0, left + 32, y));
        __builtin_prefetch(leading_field(model, model->channels, model->channels, left, y));
        __builtin_prefetch(leading_field(model, model->channels, model->channels + 1, left, y));
        __builtin_prefetch(memory->score.data + y * memory->score.stride + left, 1);
    }
}

/* The further modes of a tile, where they have enough weight to be read. */
LANE_FN void prefetch_known_modes(const struct mixture *model, int left, int top)
{
    for (int y = top; y < LESSER(top + TILE_ROWS, model->height); y++)
        for (int x = left; x < left + 32; x += LANES) {
            lane_i rest = load_mode(model, model->channels, 0, x, y).share;
            if (lane_any(rest > (int)(KNOWN_WEIGHT * SHARE_UNITS)))
                prefetch_others(model, model->channels, x, y);
        }
}

LANE_FN void score_tile(const struct score_args *args, const struct aligned_frame *view,
                        int channels, int column, int top)
{
    const struct detector_memory *memory = &args->memory;
    int left = column * 32, rows = LESSER(memory->score.height - top, TILE_ROWS);
    bool busy = *tile_flag(memory, column, top);
    uint32_t bits[TILE_ROWS] = {0};
    for (int x = left; busy && x < left + 32; x += LANES) {
        struct tile_ambience ambience = tile_ambience(&memory->grid, x, 1, top);
        for (int row = 0; row < rows; row++)
            bits[row] |= lane_bits(score_pixels(args, view, &ambience, channels, x, top, row))
                         << (x - left);
    }
    for (int row = 0; row < rows; row++) {
        if (!busy)
            memset(memory->score.data + (top + row) * memory->score.stride + left, 0, 32);
        memory->changed.words[(top + row) * memory->changed.stride_words + column] = bits[row];
        *shape_word(&memory->changed_columns, column, top + row) = bits[row];
    }
}

/* A whole row of tiles is probed first, which gives the busy ones time to reach the cache. */
LANE_FN void score_tiles(struct score_args args, struct aligned_frame view, int channels)
{
    args.memory.model.channels = view.image.channels = channels;
    for (int top = 0; top < args.memory.score.height; top += TILE_ROWS) {
        int queue[VISION_MAX_SIDE / 32], count = 0;
        uint8_t *flags = tile_flag(&args.memory, 0, top);
        for (int column = 0; column * 32 < args.memory.score.width; column++) {
            bool busy = tile_is_busy(&args, &view, column * 32, top);
            if (busy)
                prefetch_tile(&args.memory, &view, column * 32, top);
            if (busy || flags[column])
                queue[count++] = column;
            flags[column] = busy;
        }
        for (int i = 0; i < count; i++)
            if (flags[queue[i]])
                prefetch_known_modes(&args.memory.model, queue[i] * 32, top);
        for (int i = 0; i < count; i++)
            score_tile(&args, &view, channels, queue[i], top);
    }
}

static void score(struct vision_stream *stream, const struct score_args *args)
{
    (void)stream;
    if (args->memory.model.channels == 1)
        score_tiles(*args, *args->memory.view, 1);
    else
        score_tiles(*args, *args->memory.view, 3);
}

/* The pixels on both sides of the outline in a word of the mask. */
LANE_FN void prefetch_outline(const struct detector_memory *memory,
                              const struct aligned_frame *view, int index)
{
    const struct bit_mask *mask = &memory->mask;
    int y = index / mask->stride_words, x = index % mask->stride_words * 32;
    uint32_t word = mask->words[index];
    int left = GREATER(x + LOWEST_BIT(word) - 3, 0), right = x + HIGHEST_BIT(word) + 3;
    prefetch_pixels(&memory->model, view, left, y);
    prefetch_pixels(&memory->model, view, right, y);
    if (word & ~word_at(mask, x / 32, y - 1))
        prefetch_pixels(&memory->model, view, x, GREATER(y - 3, 0));
    if (word & ~word_at(mask, x / 32, y + 1))
        prefetch_pixels(&memory->model, view, x, y + 3);
}

LANE_FN void examine_words(struct verdict_args args, struct aligned_frame view, int channels)
{
    const struct blob_map *blobs = &args.memory.blobs;
    const int ahead = 8, count = *blobs->word_count;
    args.memory.model.channels = view.image.channels = channels;
    for (int i = 0; i < count; i++) {
        prefetch_outline(&args.memory, &view, blobs->words[LESSER(i + ahead, count - 1)]);
        examine_word(&args, &view, blobs->words[i], 0, SIDES);
    }
}

static void examine(struct vision_stream *stream, const struct verdict_args *args)
{
    (void)stream;
    if (args->memory.model.channels == 1)
        examine_words(*args, *args->memory.view, 1);
    else
        examine_words(*args, *args->memory.view, 3);
}

static void judge(struct vision_stream *stream, const struct judge_args *args)
{
    (void)stream;
    for (int i = 0; i < args->list->count; i++)
        judge_blob(args, i);
}

static void paint(struct vision_stream *stream, const struct verdict_args *args)
{
    (void)stream;
    const struct blob_map *blobs = &args->memory.blobs;
    for (int i = 0; i < *blobs->word_count; i++)
        paint_word(args, args->memory.view, blobs->words[i]);
}

DEFINE_KERNELS(detector) = {steady, survey, light, score, shape, examine, judge, paint, learn};
