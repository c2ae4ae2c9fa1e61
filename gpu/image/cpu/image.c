#include "gpu/image/math/resample.h"
#include "gpu/runtime/cpu/words.h"

/* LANES samples from column x on. Nothing past the row's last sample is read. */
LANE_FN lane_i load_samples(const struct vision_plane *plane, int x, int y)
{
    const uint8_t *from = plane->data + (size_t)y * plane->stride_bytes + x * plane->step_bytes;
    if (plane->step_bytes == 1 && x + LANES <= plane->width)
        return load_u8(from);
    if (plane->step_bytes == 2 && x + LANES < plane->width) {
        uint16_t pairs[LANES];
        memcpy(pairs, from, sizeof pairs);
        return load_u16(pairs) & 255;
    }
    if (x + LANES + 3 <= plane->width)
        return gather_u8(from, lane_index() * plane->step_bytes);
    int32_t samples[LANES] = {0};
    for (int lane = 0; lane < LANES && x + lane < plane->width; lane++)
        samples[lane] = from[lane * plane->step_bytes];
    return load_i32(samples);
}

/* resample_level() for a gain just over 1, as what it adds to a level, in 1024ths. */
struct stretch {
    uint16_t gain, bias; /* a negative bias wraps around */
};

LANE_FN words stretch_levels(struct stretch stretch, words levels)
{
    words added = (words)(multiply_high((unsigned_words)levels << 8, stretch.gain) + stretch.bias);
    levels += added >> 10;
    levels &= ~(levels >> 15);
    return (levels | (255 - levels) >> 15) & 255;
}

/* False unless it gives exactly resample_level(), as it does for the limited range of video. */
static bool find_stretch(const struct plane_resample *job, struct stretch *out)
{
    *out = (struct stretch){(uint16_t)lrintf((job->gain - 1) * (1 << 18)),
                            (uint16_t)lrintf((job->bias + 0.5F) * 1024)};
    uint8_t levels[256], wanted[256], got[256];
    for (int x = 0; x < 256; x += LANES) {
        store_u8(levels + x, x + lane_index());
        store_u8(wanted + x, resample_level(job, to_float(x + lane_index())));
    }
    for (int x = 0; x < 256; x += WORDS)
        store_narrowed(got + x, (unsigned_words)stretch_levels(*out, widen_bytes(levels + x)));
    return memcmp(wanted, got, sizeof got) == 0;
}

/* Returns how many samples it has done. */
LANE_FN int stretch_row(struct stretch stretch, const uint8_t *from, uint8_t *to, int width)
{
    int x = 0;
    for (; x + 2 * WORDS <= width; x += 2 * WORDS) {
        unsigned_words pairs = (unsigned_words)load_words(from + x);
        unsigned_words odd = (unsigned_words)stretch_levels(stretch, (words)(pairs >> 8));
        store_words(to + x, stretch_levels(stretch, (words)(pairs & 255)) | (words)(odd << 8));
    }
    return x;
}

static void copy_plane(struct plane_resample job)
{
    struct stretch stretch = {0};
    bool packed = job.from.step_bytes == 1, verbatim = packed && job.gain == 1 && job.bias == 0;
    bool stretches = packed && !verbatim && find_stretch(&job, &stretch);
    for (int y = 0; y < job.to.height; y++) {
        const uint8_t *from = job.from.data + (size_t)y * job.from.stride_bytes;
        uint8_t *to = job.to.data + y * job.to.stride;
        if (verbatim) {
            memcpy(to, from, job.to.width);
            continue;
        }
        if (y + 4 < job.to.height) {
            prefetch_bytes(from + 4 * (size_t)job.from.stride_bytes, job.from.width);
            prefetch_bytes(to + 4 * job.to.stride, job.to.width);
        }
        int x = stretches ? stretch_row(stretch, from, to, job.to.width) : 0;
        for (; x < job.to.width; x += LANES)
            store_u8(to + x, resample_level(&job, to_float(load_samples(&job.from, x, y))));
    }
}

/* Sums each source column over the rows that target row y covers. */
static void sum_columns(struct plane_resample job, int y, float *sums)
{
    int height = job.from.height, first = y * height / job.to.height;
    for (int row = first; row * job.to.height < (y + 1) * height; row++) {
        lane_i start = splat_i(row * job.to.height - y * height);
        lane_f weight = to_float(resample_overlap(start, height, job.to.height));
        for (int x = 0; x < job.from.width; x += LANES) {
            lane_f part = weight * to_float(load_samples(&job.from, x, row));
            store_f32(sums + x, row == first ? part : part + load_f32(sums + x));
        }
    }
}

static void scale_plane(struct plane_resample job)
{
    int from_width = job.from.width, to_width = job.to.width, taps = 1;
    int32_t firsts[VISION_MAX_SIDE];
    for (int x = 0; x < ROUND_UP(to_width, LANES); x++) {
        int column = x < to_width ? x : to_width - 1;
        firsts[x] = column * from_width / to_width;
        int needed = DIVIDE_UP((column + 1) * from_width, to_width) - firsts[x];
        taps = needed > taps ? needed : taps;
    }
    /* Taps past the last column have no weight, but must be numbers. */
    float sums[VISION_MAX_SIDE + 4 * LANES];
    memset(sums + from_width, 0, sizeof *sums * 4 * LANES);
    float scale = resample_scale(&job);
    for (int y = 0; y < job.to.height; y++) {
        sum_columns(job, y, sums);
        for (int x = 0; x < to_width; x += LANES) {
            lane_i first = load_i32(firsts + x);
            lane_i start = first * to_width - (x + lane_index()) * from_width;
            lane_f total = {0};
            for (int tap = 0; tap < taps; tap++, start += to_width)
                total += to_float(resample_overlap(start, from_width, to_width)) *
                         gather_near_f32(sums + tap, first);
            store_u8(job.to.data + y * job.to.stride + x, resample_level(&job, total * scale));
        }
    }
}

static void resample(struct vision_stream *stream, const struct resample_args *args)
{
    (void)stream;
    /* Luma comes last, and so is still in the cache for its pyramid. */
    for (int i = args->count - 1; i >= 0; i--) {
        const struct plane_resample *job = &args->planes[i];
        if (!job->from.data)
            memset(job->to.data, (int)job->bias, (size_t)job->to.stride * job->to.height);
        else if (resample_keeps_size(job))
            copy_plane(*job);
        else
            scale_plane(*job);
    }
}

DEFINE_KERNELS(image) = {.resample = resample};
