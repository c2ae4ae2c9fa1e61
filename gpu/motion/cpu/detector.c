#include "gpu/motion/math/detector/light.h"
#include "gpu/motion/math/detector/shape.h"
#include "gpu/motion/math/detector/update.h"
#include "gpu/motion/math/detector/verdict.h"

#include "gpu/runtime/cpu/words.h"

enum {
    WORD_VECTORS = 32 / LANES,
};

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

/* The pixels of a row that its set words cover; `right` is outside. */
struct extent {
    int left, right;
};

/* Widens `extent` by row y of the mask, moved by `shift_x`. */
LANE_FN void add_row(struct extent *extent, const struct bit_mask *mask, int y, int shift_x)
{
    if (y < 0 || y >= mask->height)
        return;
    const int32_t *row = (const int32_t *)mask->words + y * mask->stride_words;
    for (int first = 0; first < mask->stride_words; first += LANES) {
        uint32_t set =
            lane_bits((load_i32(row + first) != 0) & (first + lane_index() < mask->stride_words));
        if (!set)
            continue;
        extent->left = LESSER(extent->left, (first + LOWEST_BIT(set)) * 32 + shift_x);
        extent->right = GREATER(extent->right, (first + HIGHEST_BIT(set) + 1) * 32 + shift_x);
    }
}

/* smooth_word() for a tile, from sums that slide down it. */
LANE_FN void smooth_tile(const struct detector_memory *memory, int column, int top, int rows)
{
    const struct plane *score = &memory->score;
    if (column == 0 || column * 32 + 34 > score->width) {
        for (int row = 0; row < rows; row++)
            smooth_word(memory, column, top + row);
        return;
    }
    uint32_t certain[TILE_ROWS] = {0}, likely[TILE_ROWS] = {0};
    for (int bit = 0; bit < 32; bit += WORDS) {
        words across[TILE_ROWS + 4], total = {0};
        UNROLLED
        for (int i = 0; i < TILE_ROWS + 4; i++) {
            int y = WITHIN(top + i - 2, 0, score->height - 1);
            const uint8_t *from = score->data + y * score->stride + column * 32 + bit;
            across[i] = widen_bytes(from - 2) + widen_bytes(from - 1) + widen_bytes(from) +
                        widen_bytes(from + 1) + widen_bytes(from + 2);
            total += across[i];
            if (i < 4)
                continue;
            certain[i - 4] |= word_bits(total > (int16_t)(25 * SCORE_UNITS * CERTAIN_SCORE)) << bit;
            likely[i - 4] |= word_bits(total > (int16_t)(25 * SCORE_UNITS * LIKELY_SCORE)) << bit;
            total -= across[i - 4];
        }
    }
    for (int row = 0; row < rows; row++) {
        int index = (top + row) * memory->certain.stride_words + column;
        memory->certain.words[index] = certain[row] & bits_in_view(memory->view, column, top + row);
        memory->likely.words[index] = likely[row];
    }
}

LANE_FN void enclose_tile(const struct detector_memory *memory, int column, int top, int rows)
{
    for (int row = 0; row < rows; row++)
        enclose_word(memory, column, top + row);
}

/* Only busy tiles have changed pixels, so `visit` would leave the rest of `out` clear. */
LANE_FN void visit_busy_tiles(const struct detector_memory *memory, const struct bit_mask *out,
                              void (*visit)(const struct detector_memory *, int, int, int))
{
    memset(out->words, 0, sizeof *out->words * out->stride_words * out->height);
    for (int top = 0; top < out->height; top += TILE_ROWS)
        for (int column = 0; column < out->stride_words; column++)
            if (*tile_flag(memory, column, top))
                visit(memory, column, top, LESSER(out->height - top, TILE_ROWS));
}

/* Whether filled_word() can have a bit set: an empty word needs the mask on both sides. */
LANE_FN bool may_be_filled(const struct detector_memory *memory, int column, int y)
{
    const struct bit_mask *mask = &memory->enclosed;
    uint32_t left = word_at(mask, column, y), right = left;
    for (int step = GREATER((int)((float)mask->height * HOLE_REACH) / 32, 1); step > 0; step--) {
        left |= word_at(mask, column - step, y);
        right |= word_at(mask, column + step, y);
    }
    return left && right;
}

static void shape(struct vision_stream *stream, const struct detector_memory *shared)
{
    (void)stream;
    const struct detector_memory memory = *shared;
    int columns = memory.mask.stride_words, height = memory.mask.height;
    visit_busy_tiles(&memory, &memory.certain, smooth_tile);
    visit_busy_tiles(&memory, &memory.enclosed, enclose_tile);
    for (int y = 0; y < height; y++) {
        /* Nothing outside is set now or was before. */
        struct extent extent = {columns * 32, 0};
        add_row(&extent, &memory.enclosed, y - memory.view->shift_y, memory.view->shift_x);
        add_row(&extent, &memory.mask, y, 0);
        int end = LESSER(DIVIDE_UP(extent.right, 32), columns);
        for (int column = GREATER(extent.left, 0) / 32; column < end; column++)
            if (memory.view->shift_x || may_be_filled(&memory, column, y - memory.view->shift_y) ||
                memory.mask.words[y * columns + column])
                place_word(&memory, column, y);
    }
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

/* Whether any pixel of a tile may be spared or healed. `marked` covers the held and healed ones. */
LANE_FN bool needs_plan(const struct update_args *args, const struct aligned_frame *view,
                        struct extent marked, int left, int top)
{
    return args->adopt || (left <= marked.right && left + 32 >= marked.left) || left < view->left ||
           left + 32 > view->right || top < view->top || top + TILE_ROWS > view->bottom;
}

LANE_FN void prepare_tile(const struct update_args *args, const struct aligned_frame *view,
                          int channels, bool planned, int left, int top)
{
    const struct detector_memory *memory = &args->memory;
    int rows = LESSER(memory->model.height - top, TILE_ROWS);
    uint32_t heals[TILE_ROWS] = {0};
    for (int row = 0; row < rows; row++) {
        int y = top + row;
        if (planned)
            heals[row] = plan_word(args, view, left / 32, y);
        else
            memory->spared.words[y * memory->spared.stride_words + left / 32] = 0;
        UNROLLED
        for (int c = 0; c < channels; c++) {
            const struct plane *plane = &memory->update_image.planes[c];
            __builtin_prefetch(plane->data + (y + TILE_ROWS) * plane->stride + left, 1);
        }
        if (args->young_s > 0) {
            int offset = (y + TILE_ROWS) * memory->credit.stride + left;
            __builtin_prefetch(memory->credit.data + offset, 1);
            __builtin_prefetch(memory->resting.data + offset, 1);
            __builtin_prefetch(leading_field(&memory->model, channels, 0, left, y + TILE_ROWS));
        }
    }
    for (int x = left; x < left + 32; x += LANES) {
        struct tile_ambience ambience = tile_ambience(&memory->grid, x, 1, top);
        for (int row = 0; row < rows; row++)
            prepare_pixels(args, view, &ambience, channels,
                           lane_from_bits(heals[row] >> (x - left)), x, top + row);
    }
}

LANE_FN void prepare_tiles(struct update_args args, struct aligned_frame view, int channels)
{
    args.memory.model.channels = view.image.channels = channels;
    int width = args.memory.model.width, height = args.memory.model.height;
    for (int top = 0; top < height; top += TILE_ROWS) {
        struct extent marked = {2 * width, -width};
        for (int y = top - 1; y <= top + TILE_ROWS; y++) {
            add_row(&marked, &args.memory.held, y + view.shift_y, -view.shift_x);
            add_row(&marked, &args.memory.healed, y + view.shift_y, -view.shift_x);
        }
        for (int left = 0; left < width; left += 32)
            prepare_tile(&args, &view, channels, needs_plan(&args, &view, marked, left, top), left,
                         top);
    }
}

static void prepare_update(struct vision_stream *stream, const struct update_args *args)
{
    (void)stream;
    if (args->memory.model.channels == 1)
        prepare_tiles(*args, *args->memory.view, 1);
    else
        prepare_tiles(*args, *args->memory.view, 3);
}

DEFINE_KERNELS(detector) = {steady,  survey, light, score,         shape,
                            examine, judge,  paint, prepare_update};
