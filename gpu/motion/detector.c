/* The order of the detector's kernels, and what is decided once per frame. */
#include "gpu/motion/detector.h"

#include <math.h>

#define UPDATE_RATE 0.05F /* the model learns when this much of its memory has passed */
#define LONGEST_UPDATE_GAP_S 0.7F
#define CALM_UPDATE_GAP_S 2.0F /* while no blob shows anything that the model lacks */
#define FIRST_FRAME_S 1.0F     /* it counts for this long in the model's average */
#define YOUTH_S 8.0F           /* until then pixels are healed one by one */
#define FIRST_CREDIT_S 0.1F
#define INITIAL_VARIANCE 100.0F
#define LEAST_DEVIATION 3.0F /* of a mode, in grey levels at sensitivity 5 */
#define RELIGHT_INTERVAL_S 2.0F
#define RELIGHT_SHARE 0.1F

#define NOISE_MEMORY_S 2.0F
#define NOISE_SIGMAS 1.9F
#define LARGEST_NOISE_STEP 0.6F

/* As ratios to the model's luma. */
#define DARKEST_SHADOW 0.6F
#define BRIGHTEST_GLINT 1.3F

#define HOLD_MEMORIES 5.0F /* how long an object that stands still stays in the mask */

/* Shares of the picture, at sensitivity 5. */
#define LISTED_SHARE 2e-5F
#define SPECK_SHARE 3e-4F

#define MANY_SPECKS 15
#define SPECKLE_RISE_S 0.5F
#define SPECKLE_FALL_S 60.0F

#define SCENE_CHANGE_SHARE 0.5F /* a mask this large for SCENE_CHANGE_S means another view */
#define SCENE_CHANGE_S 0.3F
#define STALE_SHARE 0.2F /* a restored model that is this far off is no help */

static struct node_grid grid_allocate(struct arena *arena, int width, int height)
{
    struct node_grid grid = {.side_log2 = 4};
    while (64 << grid.side_log2 < (width > height ? width : height))
        grid.side_log2++;
    grid.columns = DIVIDE_UP(width, 1 << grid.side_log2) + 1;
    grid.rows = DIVIDE_UP(height, 1 << grid.side_log2) + 1;
    grid.nodes = arena_device(arena, grid.rows * sizeof *grid.nodes);
    grid.votes = arena_device(arena, sizeof(node_values) * VOTE_PARTS * grid.rows);
    return grid;
}

void detector_allocate(struct detector *detector, struct arena *arena,
                       const struct vision_motion_shape *shape, struct detector_report *report)
{
    *detector = (struct detector){.stream = arena->stream};
    struct detector_memory *memory = &detector->memory;
    int width = shape->width, height = shape->height;
    memory->model = mixture_allocate(arena, width, height, shape->channels, shape->modes);
    if (arena->status != VISION_OK)
        return;
    memory->grid = grid_allocate(arena, width, height);
    memory->view = arena_device(arena, sizeof *memory->view);
    memory->steady = image_allocate(arena, width, height, shape->channels, 1);
    memory->score = plane_allocate(arena, width, height);
    memory->credit = plane_allocate(arena, width, height);
    memory->resting = plane_allocate(arena, width, height);
    struct bit_mask *masks[] = {&memory->changed,  &memory->likely, &memory->certain,
                                &memory->enclosed, &memory->spared, &memory->mask,
                                &memory->ignored,  &memory->held,   &memory->healed};
    for (size_t i = 0; i < sizeof masks / sizeof masks[0]; i++)
        *masks[i] = bit_mask_allocate(arena, width, height);
    memory->changed_columns = arena->stream->target == TARGET_CUDA
                                  ? memory->changed
                                  : bit_mask_allocate(arena, width, height);
    size_t tiles = (size_t)memory->mask.stride_words * DIVIDE_UP(height, TILE_ROWS);
    memory->busy_tiles = arena_device(arena, tiles);
    memory->tile_queue = arena_device(arena, (1 + tiles) * sizeof *memory->tile_queue);
    memory->blobs = blob_map_allocate(arena, &memory->mask, &report->blobs);
    if (arena->status == VISION_OK)
        memory->update_image = blob_map_spare_image(&memory->blobs, shape->channels);
    memory->evidence = arena_device(arena, VISION_MAX_BLOBS * sizeof *memory->evidence);
    memory->treatments = arena_device(arena, VISION_MAX_BLOBS);
    memory->report = report;
}

/* Sensitivity halves the least contrast every four steps. The margin over noise can give far less
 * before noise itself comes through. */
static float floor_scale(float sensitivity)
{
    return exp2f((5 - sensitivity) / 4);
}

static float noise_sigmas(float sensitivity)
{
    return NOISE_SIGMAS * (1 + 0.03F * (5 - sensitivity));
}

static struct mixture_update_args plan_update(struct detector *detector,
                                              const struct planar_image *picture, float rate,
                                              float min_variance, const uint32_t *spared)
{
    struct detector_memory *memory = &detector->memory;
    struct mixture_params params = mixture_classic(picture->channels, detector->update_count++);
    params.rate = params.initial_weight = rate;
    params.min_variance = min_variance;
    params.initial_variance = INITIAL_VARIANCE;
    params.held = spared;
    /* The mixture's own mask is not used; `enclosed` is free at this point. */
    return mixture_plan_update(&memory->model, picture, &params, &memory->enclosed);
}

static void fill_plane(const struct detector *detector, const struct plane *plane, uint8_t value)
{
    stream_fill(detector->stream, plane->data, value, plane_bytes(plane));
}

static void start_model(struct detector *detector, const struct planar_image *picture,
                        uint8_t credit)
{
    fill_plane(detector, &detector->memory.credit, credit);
    mixture_clear(detector->stream, &detector->memory.model);
    struct mixture_update_args first = plan_update(detector, picture, 1, INITIAL_VARIANCE, NULL);
    KERNELS(detector->stream, mixture)->update(detector->stream, &first);
    detector->age_s = detector->since_update_s = detector->since_relight_s =
        detector->scene_change_s = 0;
}

void detector_restore(struct detector *detector, const struct planar_image *picture)
{
    start_model(detector, picture, UINT8_MAX);
    detector->state = MODEL_RESTORED;
}

static void queue_light(struct detector *detector, const struct vision_motion_params *params)
{
    const struct detector_memory *memory = &detector->memory;
    float elapsed_s = params->frozen ? 0 : fminf(params->elapsed_s, 1);
    /* A young model knows little about the noise, and takes large steps. */
    float memory_s = fminf(NOISE_MEMORY_S, detector->age_s / 2 + 1e-3F);
    struct light_args light = {
        .grid = memory->grid,
        .report = memory->report,
        .elapsed_s = elapsed_s,
        .noise_step = fminf(elapsed_s / NOISE_MEMORY_S, LARGEST_NOISE_STEP),
        .quick_step = fminf(elapsed_s / memory_s, LARGEST_NOISE_STEP),
        .noise_sigmas = noise_sigmas(params->sensitivity),
        .restart = detector->state != MODEL_READY,
    };
    KERNELS(detector->stream, detector)->survey(detector->stream, memory);
    KERNELS(detector->stream, detector)->light(detector->stream, &light);
}

static void queue_verdicts(struct detector *detector, const struct vision_motion_params *params)
{
    struct vision_stream *stream = detector->stream;
    struct detector_memory *memory = &detector->memory;
    float scale = floor_scale(params->sensitivity);
    float area = (float)memory->mask.width * (float)memory->mask.height * scale * scale;
    blob_map_update(stream, &memory->blobs, 4 + (int)(area * LISTED_SHARE));
    struct verdict_args verdict = {*memory, HOLD_MEMORIES * params->memory_s};
    KERNELS(stream, detector)->examine(stream, &verdict);
    struct judge_args judge = {
        .list = memory->blobs.list,
        .evidence = memory->evidence,
        .treatments = memory->treatments,
        .min_object_area = (int)(area * SPECK_SHARE),
    };
    if (params->feedback)
        judge.feedback = *params->feedback;
    KERNELS(stream, detector)->judge(stream, &judge);
    KERNELS(stream, detector)->paint(stream, &verdict);
}

void detector_queue(struct detector *detector, const struct planar_image *frame,
                    const struct shake *shake, const struct vision_motion_params *params)
{
    struct vision_stream *stream = detector->stream;
    struct detector_memory *memory = &detector->memory;
    if (detector->state == MODEL_EMPTY)
        start_model(detector, frame, (uint8_t)(FIRST_CREDIT_S * CREDIT_UNITS));
    else if (!params->frozen)
        detector->age_s += params->elapsed_s;

    struct steady_args steady = {*frame, memory->steady, shake, memory->view};
    KERNELS(stream, detector)->steady(stream, &steady);
    queue_light(detector, params);
    /* Without colour nothing tells a plain body from a shadow; and an infrared lamp beside the
     * lens throws its shadows out of sight. */
    bool monochrome = frame->channels == 1 || (params->feedback && params->feedback->monochrome);
    struct score_args score = {
        .memory = *memory,
        .floor_scale = floor_scale(params->sensitivity) * (1 + detector->speckle),
        .darkest_shadow = monochrome ? 1 : DARKEST_SHADOW,
        .brightest_glint = monochrome ? 1 : BRIGHTEST_GLINT,
        .blurred = detector->state == MODEL_RESTORED,
    };
    KERNELS(stream, detector)->score(stream, &score);
    KERNELS(stream, detector)->shape(stream, memory);
    queue_verdicts(detector, params);
}

/* Whether most of the picture differs, and no object close to the lens explains it. */
static bool is_scene_change(const struct detector *detector, const struct blob_list *blobs)
{
    float area = (float)detector->memory.mask.width * (float)detector->memory.mask.height;
    int unexplained = blobs->foreground_pixels;
    if (detector->state == MODEL_RESTORED)
        return (float)unexplained > STALE_SHARE * area;
    if (blobs->count > 0 && blobs->blobs[0].verdict == VISION_BLOB_OBJECT)
        unexplained -= blobs->blobs[0].area;
    return (float)unexplained > SCENE_CHANGE_SHARE * area;
}

/* A young model averages all that it has seen. */
static float model_memory_s(const struct detector *detector,
                            const struct vision_motion_params *params)
{
    return fminf(params->memory_s, detector->age_s + FIRST_FRAME_S);
}

static void queue_model_update(struct detector *detector, const struct vision_motion_params *params)
{
    bool relights = detector->since_relight_s >= RELIGHT_INTERVAL_S;
    /* A pixel cannot know of the regions, which must have the last word. */
    bool young =
        detector->age_s < YOUTH_S && !(params->feedback && params->feedback->region_count > 0);
    struct update_args update = {
        .memory = detector->memory,
        .relight_share = relights ? RELIGHT_SHARE : 0,
        .initial_variance = INITIAL_VARIANCE,
        .young_s = young ? detector->since_update_s : 0,
        .adopt = detector->state == MODEL_RESTORED,
    };
    float floor_levels = LEAST_DEVIATION * floor_scale(params->sensitivity);
    struct mixture_update_args mixture =
        plan_update(detector, &detector->memory.update_image,
                    fminf(detector->since_update_s / model_memory_s(detector, params), 0.5F),
                    floor_levels * floor_levels, detector->memory.spared.words);
    KERNELS(detector->stream, detector)->learn(detector->stream, &update, &mixture);
    /* On the CPU, what is cleared takes no memory. */
    if (detector->is_young && detector->age_s >= YOUTH_S)
        fill_plane(detector, &detector->memory.credit, 0);
    detector->is_young = detector->age_s < YOUTH_S;
    detector->since_update_s = 0;
    detector->saw_blob = false;
    if (relights)
        detector->since_relight_s = 0;
}

/* A starved encoder scatters specks at each keyframe: too seldom and too sparsely for the nodes to
 * take as noise. */
static void follow_speckle(struct detector *detector, const struct blob_list *blobs,
                           const struct vision_motion_params *params)
{
    float speck_area =
        SPECK_SHARE * (float)detector->memory.mask.width * (float)detector->memory.mask.height;
    int specks = 0;
    for (int i = 0; i < blobs->count; i++)
        specks += (float)blobs->blobs[i].area < speck_area;
    float step = params->elapsed_s / (specks > MANY_SPECKS ? SPECKLE_RISE_S : -SPECKLE_FALL_S);
    detector->speckle = fminf(fmaxf(detector->speckle + step, 0), 1);
}

bool detector_learn(struct detector *detector, const struct detector_report *report,
                    const struct vision_motion_params *params)
{
    if (detector->state == MODEL_EMPTY)
        detector->state = MODEL_READY;
    if (params->frozen)
        return false;
    bool restored = detector->state == MODEL_RESTORED,
         scene_change = is_scene_change(detector, &report->blobs);
    detector->scene_change_s = scene_change ? detector->scene_change_s + params->elapsed_s : 0;
    if (scene_change && (restored || (detector->scene_change_s > SCENE_CHANGE_S &&
                                      detector->age_s > 2 * FIRST_FRAME_S))) {
        detector->state = MODEL_EMPTY;
        return true;
    }
    follow_speckle(detector, &report->blobs, params);
    detector->since_update_s += params->elapsed_s;
    detector->since_relight_s += params->elapsed_s;
    detector->saw_blob |= report->blobs.count > 0;
    float gap_s = fminf(UPDATE_RATE * model_memory_s(detector, params),
                        detector->saw_blob ? LONGEST_UPDATE_GAP_S : CALM_UPDATE_GAP_S);
    if (restored || report->heals || detector->since_update_s >= gap_s)
        queue_model_update(detector, params);
    detector->state = MODEL_READY;
    return false;
}

/* Returns their size, and with no `aside` does no more. */
static size_t copy_carried(const struct detector *detector, uint8_t *aside, bool back)
{
    const struct detector_memory *memory = &detector->memory;
    const struct node_grid *grid = &memory->grid;
    size_t offset = 0;
    size_t mask_bytes = sizeof(uint32_t) * memory->mask.stride_words * memory->mask.height;
    const struct {
        void *data;
        size_t bytes;
    } parts[] = {
        {grid->nodes, grid->rows * sizeof *grid->nodes},
        {memory->mask.words, mask_bytes},
        {memory->held.words, mask_bytes}, /* these two are cleared only where the mask was set */
        {memory->healed.words, mask_bytes},
        {&memory->report->gain, sizeof memory->report->gain},
    };
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; offset += parts[i++].bytes)
        if (aside)
            stream_copy(detector->stream, back ? parts[i].data : aside + offset,
                        back ? aside + offset : parts[i].data, parts[i].bytes);
    return offset;
}

size_t detector_carried_bytes(const struct detector *detector)
{
    return copy_carried(detector, NULL, false);
}

void detector_copy_carried(const struct detector *detector, uint8_t *aside, bool back)
{
    copy_carried(detector, aside, back);
}
