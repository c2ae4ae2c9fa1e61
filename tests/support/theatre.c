#include "tests/support/theatre.h"

#include "daemon/scene/boxes.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

enum {
    COLUMNS = THEATRE_WIDTH / THEATRE_CELL,
    POINTS_EACH = 8,
};

static const struct box PICTURE = {0, 0, THEATRE_WIDTH, THEATRE_HEIGHT};

int theatre_setup(void **state)
{
    struct theatre *theatre = calloc(1, sizeof *theatre);
    assert_non_null(theatre);
    camera_settings_init(&theatre->settings);
    theatre->scene = scene_create(&theatre->settings);
    theatre->fps = 10;
    theatre->backdrop.gain = 1;
    *state = theatre;
    return theatre->scene == NULL;
}

int theatre_teardown(void **state)
{
    struct theatre *theatre = *state;
    scene_destroy(theatre->scene);
    free(theatre);
    return 0;
}

struct actor theatre_walker(float x, float y, float pixels_per_s)
{
    return (struct actor){.box = {x, y, 16, 48},
                          .velocity = {pixels_per_s, 0},
                          .brightness = 40,
                          .look = {.edge_frame = 50, .edge_background = 5, .contrast = 60}};
}

/* Random squares of `side` cells, between -1 and 1. */
static float patchwork(int pattern, int x, int y, int side)
{
    uint64_t seed = (uint64_t)pattern << 40 | (uint64_t)side << 32 |
                    (uint64_t)((y + 500) / side) << 16 | (uint64_t)((x + 500) / side);
    uint64_t mixed = random_next(&seed);
    seed ^= mixed * mixed;
    return (float)random_between(&seed, -1, 1);
}

static float backdrop_at(const struct backdrop *backdrop, int x, int y)
{
    int reach = backdrop->blurred;
    float sum = 0;
    for (int v = y - reach; v <= y + reach; v++) {
        for (int u = x - reach; u <= x + reach; u++)
            sum += 35 * patchwork(backdrop->pattern, u, v, 5) +
                   15 * patchwork(backdrop->pattern, u, v, 1);
    }
    return backdrop->gain * (130 + sum / (reach ? 9 : 1));
}

static struct point centre_of(int cell)
{
    int column = cell % COLUMNS, row = cell / COLUMNS;
    return (struct point){((float)column + 0.5f) * THEATRE_CELL,
                          ((float)row + 0.5f) * THEATRE_CELL};
}

static void paint(struct theatre *theatre)
{
    const struct backdrop *backdrop = &theatre->backdrop;
    for (int i = 0; i < THEATRE_CELLS; i++) {
        int x = i % COLUMNS - backdrop->shift_x, y = i / COLUMNS - backdrop->shift_y;
        float noise = backdrop->noiseless ? 0 : (float)(random_next(&theatre->random) % 2);
        if (box_contains(backdrop->ripples, centre_of(i)))
            noise += 70 * patchwork(theatre->frame, x, y, 1);
        float hue = backdrop->monochrome ? 0 : 12 * backdrop->gain * patchwork(99, x, y, 9);
        theatre->planes[0][i] = 0;
        theatre->planes[1][i] = (uint8_t)(backdrop_at(backdrop, x, y) + noise);
        theatre->planes[2][i] = theatre->planes[3][i] = (uint8_t)(128.5f + hue);
    }
    for (int a = 0; a < THEATRE_MAX_ACTORS; a++) {
        const struct actor *actor = &theatre->actors[a];
        for (int i = 0; i < THEATRE_CELLS && actor->box.width > 0 && !actor->learned; i++) {
            if (box_contains(actor->box, centre_of(i))) {
                theatre->planes[0][i] = 255;
                theatre->planes[1][i] = actor->brightness;
                theatre->planes[2][i] = theatre->planes[3][i] = 128;
            }
        }
    }
    uint8_t hidden[THEATRE_CELLS] = {0};
    for (int i = 0; i < theatre->settings.rule_count; i++)
        if (theatre->settings.rules[i].kind == RULE_PRIVACY)
            polygon_fill(&theatre->settings.rules[i].shape, hidden, COLUMNS,
                         THEATRE_CELLS / COLUMNS);
    for (int i = 0; i < THEATRE_CELLS; i++)
        for (int plane = 0; hidden[i] && plane < 4; plane++)
            theatre->planes[plane][i] = plane < 2 ? 0 : 128;
}

static int add_to_blob(const struct actor *actor, struct box *boxes, struct vision_blob *blobs,
                       int *count)
{
    int index = 0;
    while (index < *count && box_overlap(boxes[index], actor->box) == 0)
        index++;
    if (index == *count) {
        blobs[(*count)++] = actor->look;
        boxes[index] = actor->box;
    }
    struct box box = boxes[index] = box_union(boxes[index], actor->box);
    int left = (int)greater(box.x, 0), top = (int)greater(box.y, 0);
    blobs[index].box =
        (struct vision_box){left, top, (int)ceilf(lesser(box_right(box), THEATRE_WIDTH)) - left,
                            (int)ceilf(lesser(box_bottom(box), THEATRE_HEIGHT)) - top};
    blobs[index].area += (int)ceilf((1 - actor->hollow) * box_overlap(actor->box, PICTURE));
    return index;
}

static float shake_of(const struct theatre *theatre)
{
    return theatre->frame % 2 ? theatre->shake : -theatre->shake;
}

static int add_points(const struct theatre *theatre, int index, int blob,
                      struct vision_point *points)
{
    const struct actor *actor = &theatre->actors[index];
    struct point speed = point_along(actor->velocity, actor->point_drift, 1);
    int count = 0;
    for (int i = 0; i < POINTS_EACH && !actor->pointless; i++) {
        struct point at = {actor->box.x + actor->box.width * (i % 2 ? 0.3f : 0.7f),
                           actor->box.y + actor->box.height * ((float)i + 0.5f) / POINTS_EACH};
        float stray = actor->point_scatter * (float[]){0, 1, 0, -1, 1, -1}[i % 6];
        bool seen = box_contains(PICTURE, at);
        for (int front = index + 1; front < THEATRE_MAX_ACTORS; front++)
            seen = seen && !box_contains(theatre->actors[front].box, at);
        if (seen)
            points[count++] =
                (struct vision_point){.id = (uint32_t)(1 + index * POINTS_EACH + i),
                                      .blob = blob,
                                      .age = 2,
                                      .x = at.x,
                                      .y = at.y,
                                      .dx = (float)(speed.x / theatre->fps) + 2 * shake_of(theatre),
                                      .dy = (float)((speed.y + stray) / theatre->fps),
                                      .min_eigenvalue = actor->grain};
    }
    return count;
}

static void note_events(struct theatre *theatre)
{
    for (int i = 0; i < theatre->out.change_count; i++) {
        const struct event_change *change = &theatre->out.changes[i];
        theatre->event_count += change->phase == EVENT_STARTED;
        assert_in_range(change->key, 1, theatre->event_count);
        assert_in_range(change->key, 1, THEATRE_MAX_EVENTS);
        theatre->events[change->key - 1] = change->event;
    }
}

static struct box in_fractions(struct box box)
{
    return (struct box){box.x / THEATRE_WIDTH, box.y / THEATRE_HEIGHT, box.width / THEATRE_WIDTH,
                        box.height / THEATRE_HEIGHT};
}

/* A network that finds each actor with a class exactly, if a look shows all of it. */
static struct look_answer answer_look(const struct theatre *theatre, const struct look *look)
{
    float side = greater(look->box.width * THEATRE_WIDTH, look->box.height * THEATRE_HEIGHT);
    struct look_answer answer = {
        look->ticket, theatre->failing,
        .seen = box_around(box_centre(look->box), side / THEATRE_WIDTH, side / THEATRE_HEIGHT)};
    for (int a = 0; a < THEATRE_MAX_ACTORS && !answer.failed; a++) {
        const struct actor *actor = &theatre->actors[a];
        struct box box = in_fractions(actor->box);
        float confidence = actor->confidence > 0 ? actor->confidence : 0.9f;
        if (actor->class != CLASS_NONE && (look->equalised || !actor->dim) &&
            box_share_inside(box, answer.seen) > 0.99f)
            answer.findings[answer.count++] =
                (struct finding){box, actor->class, "actor", confidence};
    }
    return answer;
}

/* Drops the `answered` looks that the scene has been given, and takes its new ones. */
static void pass_looks(struct theatre *theatre, int answered)
{
    size_t left = theatre->waiting_count -= answered;
    memmove(theatre->waiting, theatre->waiting + answered, left * sizeof *theatre->waiting);
    memmove(theatre->due_frames, theatre->due_frames + answered, left * sizeof(int));
    for (int i = 0; i < theatre->out.look_count; i++, theatre->look_count++) {
        assert_in_range(theatre->waiting_count, 0, LOOKS_IN_FLIGHT - 1);
        theatre->due_frames[theatre->waiting_count] = theatre->frame + theatre->answer_delay;
        theatre->waiting[theatre->waiting_count++] = answer_look(theatre, &theatre->out.looks[i]);
    }
}

static void play_frame(struct theatre *theatre)
{
    struct box boxes[THEATRE_MAX_ACTORS];
    struct vision_blob blobs[THEATRE_MAX_ACTORS];
    struct vision_point points[THEATRE_MAX_ACTORS * POINTS_EACH];
    struct vision_motion_result motion = {
        .width = THEATRE_WIDTH,
        .height = THEATRE_HEIGHT,
        .foreground_share = 0.1f,
        .shake_x = shake_of(theatre),
        .blobs = blobs,
        .points = points,
        .cells = {.width = COLUMNS,
                  .height = THEATRE_CELLS / COLUMNS,
                  .side = THEATRE_CELL,
                  .foreground = theatre->planes[0],
                  .brightness = theatre->planes[1],
                  .colour = {theatre->planes[2], theatre->planes[3]}},
    };
    theatre->now_s += 1 / theatre->fps;
    for (int a = 0; a < THEATRE_MAX_ACTORS; a++) {
        struct actor *actor = &theatre->actors[a];
        actor->box.x += (float)(actor->velocity.x / theatre->fps);
        actor->box.y += (float)(actor->velocity.y / theatre->fps);
    }
    for (int a = 0; a < THEATRE_MAX_ACTORS; a++) {
        if (box_overlap(theatre->actors[a].box, PICTURE) < 1 || theatre->actors[a].learned)
            continue;
        int blob = add_to_blob(&theatre->actors[a], boxes, blobs, &motion.blob_count);
        motion.point_count += add_points(theatre, a, blob, points + motion.point_count);
    }
    paint(theatre);
    int due = 0;
    while (due < theatre->waiting_count && theatre->due_frames[due] <= theatre->frame)
        due++;
    struct scene_input input = {.motion = &motion,
                                .time = {theatre->now_s + 1000, theatre->now_s},
                                .keyframe = theatre->frame++ % 10 == 0,
                                .slept = theatre->slept,
                                .damaged = theatre->damaged,
                                .classifying = theatre->classifying,
                                .answer_count = due,
                                .answers = theatre->waiting};
    scene_update(theatre->scene, &input, &theatre->out);
    pass_looks(theatre, due);
    theatre->relearn_count += theatre->out.feedback->relearn;
    note_events(theatre);
}

void theatre_play(struct theatre *theatre, double seconds)
{
    for (long frames = lround(seconds * theatre->fps); frames > 0; frames--)
        play_frame(theatre);
}

void theatre_finish(struct theatre *theatre)
{
    scene_finish(theatre->scene, &theatre->out);
    note_events(theatre);
}

int theatre_count(const struct theatre *theatre, enum event_type type)
{
    int count = 0;
    for (int i = 0; i < theatre->event_count; i++)
        count += theatre->events[i].type == type;
    return count;
}

uint32_t theatre_id_of(const struct theatre *theatre, int actor)
{
    struct box box = in_fractions(theatre->actors[actor].box);
    uint32_t id = 0;
    float best = 0.5f;
    for (int i = 0; i < theatre->out.tracks.object_count; i++) {
        const struct tracked_object *object = &theatre->out.tracks.objects[i];
        if (box_iou(object->box, box) > best) {
            best = box_iou(object->box, box);
            id = object->id;
        }
    }
    return id;
}
