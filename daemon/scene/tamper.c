#include "daemon/scene/tamper.h"

#include "daemon/scene/boxes.h"

#include <string.h>

static const float WELL_MATCHED = 0.7f; /* of the blocks */
static const double LOOK_EVERY_S = 0.19;
static const double SEARCH_EVERY_S = 0.9; /* for a shift, once the view is known to be wrong */
static const double SETTLE_S = 1;         /* a state of the view must last this long to count */
static const double REPORT_AFTER_S = 3;
static const double REPORT_ANY_AFTER_S = 5;
static const float VIEW_MEMORY_S = 120;
static const float JITTER_MEMORY_S = 10;
static const float FIRST_LEARNING_S = 1; /* a view younger than this follows the camera's start */
static const float MONOCHROME_BELOW = 0.25f, COLOUR_ABOVE = 1;
static const float MIN_SHIFT = 0.025f;
static const float SAME_SHIFT = 0.012f;
static const struct box WHOLE_PICTURE = {0, 0, 1, 1};

static bool same_suspicion(struct suspicion a, struct suspicion b)
{
    return a.kind == b.kind && point_distance(a.shift, b.shift) < SAME_SHIFT;
}

static struct suspicion search_shift(struct tamper *tamper, const struct view *reference,
                                     double now_s)
{
    struct tamper_watch *watch = &tamper->watch;
    bool steady = now_s - watch->suspected_since_s > SETTLE_S;
    if (steady && now_s - watch->searched_s < SEARCH_EVERY_S)
        return watch->searched;
    struct point shift;
    /* A camera on a swaying pole also comes to rest in a slightly different place each time. */
    float least =
        (MIN_SHIFT + 4 * watch->jitter) * (watch->settled.kind == TAMPER_MOVED ? 0.7f : 1);
    bool moved = view_find_shift(reference, &tamper->current, tamper->hidden, &shift) &&
                 point_length(shift) > least;
    watch->searched_s = now_s;
    watch->searched = moved ? (struct suspicion){TAMPER_MOVED, shift} : (struct suspicion){0};
    return watch->searched;
}

/* A turn too far to measure is TAMPER_MOVED with no shift. */
static struct suspicion judge(struct tamper *tamper, const struct view *reference,
                              struct view_likeness likeness, double now_s)
{
    /* Leaving a state takes more than entering it, so a borderline picture makes one event. */
    const struct tamper_watch *watch = &tamper->watch;
    bool right = watch->settled.kind == TAMPER_NONE && watch->suspected.kind == TAMPER_NONE;
    float slack = right ? 1 : 1.3f;
    bool blurred = likeness.sharpness < 0.45f * slack;
    if (likeness.contrast < 0.25f * slack &&
        (blurred || likeness.matched < 1 - 1.6f * likeness.contrast))
        return (struct suspicion){.kind = TAMPER_COVERED};
    if (likeness.matched < 0.7f) {
        struct suspicion moved = search_shift(tamper, reference, now_s);
        if (moved.kind != TAMPER_NONE)
            return moved;
    }
    if (blurred)
        return (struct suspicion){.kind =
                                      likeness.matched < 0.2f ? TAMPER_COVERED : TAMPER_DEFOCUSED};
    if (likeness.matched >= 0.3f * slack || likeness.correlation >= 0.12f * slack)
        return (struct suspicion){0};
    /* Noise is no other place. If it is stronger than the view was, that may still lie under it. */
    if (view_is_noise(&tamper->current, tamper->hidden))
        return (struct suspicion){.kind = likeness.contrast < 1 ? TAMPER_COVERED : TAMPER_NONE};
    return (struct suspicion){.kind = likeness.contrast < 0.5f ? TAMPER_COVERED : TAMPER_MOVED};
}

static void learn(struct long_term_view *reference, const struct view *view, float elapsed_s)
{
    float rate = reference->learned_s < FIRST_LEARNING_S
                     ? 1
                     : blend_rate(elapsed_s, reference->learned_s - FIRST_LEARNING_S / 2);
    view_learn(&reference->view, view, rate);
    reference->learned_s = lesser(reference->learned_s + elapsed_s, VIEW_MEMORY_S);
}

static bool compare(const struct tamper *tamper, enum lighting lighting, const struct view *view,
                    struct view_likeness *likeness)
{
    const struct long_term_view *reference = &tamper->references[lighting];
    return reference->learned_s >= FIRST_LEARNING_S &&
           view_compare(&reference->view, view, tamper->hidden, likeness) &&
           (tamper->watch.grainy[lighting] || likeness->matched >= WELL_MATCHED ||
            !view_is_noise(&reference->view, tamper->hidden));
}

/* Compares the picture with the long-term view, which learns from it if nothing is wrong. */
static struct suspicion look(struct tamper *tamper, float elapsed_s, double now_s)
{
    enum lighting lighting = tamper->watch.lighting;
    struct long_term_view *own = &tamper->references[lighting];
    struct long_term_view *other = &tamper->references[!lighting];
    struct suspicion suspicion = {0};
    struct view_likeness likeness;
    if (compare(tamper, lighting, &tamper->current, &likeness)) {
        tamper->watch.grainy[lighting] = view_is_noise(&own->view, tamper->hidden);
        suspicion = judge(tamper, &own->view, likeness, now_s);
    } else {
        /* The camera is starting up, or this lighting is new. A first picture under new lighting
         * may look like anything, short of blank, blurred or displaced. */
        own->learned_s = lesser(own->learned_s, FIRST_LEARNING_S * 0.99f);
        if (compare(tamper, !lighting, &tamper->current, &likeness))
            suspicion = judge(tamper, &other->view, likeness, now_s);
        if (suspicion.kind == TAMPER_MOVED && point_length(suspicion.shift) == 0 &&
            tamper->watch.settled.kind == TAMPER_NONE)
            suspicion.kind = TAMPER_NONE;
    }
    if (suspicion.kind == TAMPER_NONE)
        learn(own, &tamper->current, elapsed_s);
    return suspicion;
}

static enum lighting lighting_of(const struct tamper *tamper, const struct vision_cells *cells)
{
    float threshold = tamper->watch.lighting == LIGHTING_COLOUR ? MONOCHROME_BELOW : COLOUR_ABOVE;
    return view_colourfulness(cells, tamper->hidden) > threshold ? LIGHTING_COLOUR
                                                                 : LIGHTING_MONOCHROME;
}

/* Capped, so that one knock is no jitter. */
static void follow_jitter(struct tamper_watch *watch, const struct vision_motion_result *motion,
                          float elapsed_s)
{
    struct point shake = {motion->shake_x / (float)motion->width,
                          motion->shake_y / (float)motion->height};
    blend(&watch->jitter, lesser(point_distance(shake, watch->shake), MIN_SHIFT),
          blend_rate(elapsed_s, JITTER_MEMORY_S));
    watch->shake = shake;
}

/* Returns whether the view has settled in another state than the background was learned in. */
static bool follow_suspicion(struct tamper_watch *watch, struct suspicion suspicion, double now_s)
{
    if (suspicion.kind != watch->suspected.kind)
        watch->kind_since_s = now_s;
    if (watch->suspected.kind == TAMPER_NONE)
        watch->trouble_since_s = now_s;
    if (!same_suspicion(suspicion, watch->suspected)) {
        watch->suspected = suspicion;
        watch->suspected_since_s = now_s;
    }
    bool wrong = suspicion.kind != TAMPER_NONE, first = watch->reported.kind == TAMPER_NONE;
    /* A hand at the lens is never one kind for long, and blinds the camera all the same. */
    if (now_s - watch->kind_since_s >= (wrong ? REPORT_AFTER_S : SETTLE_S) ||
        (wrong && first && now_s - watch->trouble_since_s >= REPORT_ANY_AFTER_S)) {
        watch->reported = suspicion;
        watch->reported_since_s = first ? watch->trouble_since_s : watch->kind_since_s;
    }
    if (now_s - watch->suspected_since_s < SETTLE_S ||
        same_suspicion(watch->settled, watch->suspected))
        return false;
    watch->settled = watch->suspected;
    return true;
}

static void report_tampering(const struct tamper_watch *watch, double now_s,
                             struct event_book *book)
{
    struct suspicion what = watch->reported;
    double since_s = watch->reported_since_s;
    if (what.kind == TAMPER_NONE && watch->freeze.frozen) {
        what.kind = TAMPER_FROZEN;
        since_s = watch->freeze.since_s;
    }
    if (what.kind == TAMPER_NONE)
        return;
    event_book_hold(book, &(struct sighting){.type = EVENT_TAMPER,
                                             .subject = what.kind,
                                             .box = WHOLE_PICTURE,
                                             .since_s = (float)(now_s - since_s),
                                             .detail = {.kind = what.kind, .shift = what.shift}});
}

/* Returns whether the view is new. */
static bool review(struct tamper *tamper, const struct scene_input *input, struct event_book *book)
{
    struct tamper_watch *watch = &tamper->watch;
    const struct vision_motion_result *motion = input->motion;
    double now_s = input->time.monotonic_s;
    float most_s = input->slept ? INFINITY : 1; /* nothing was seen during an outage */
    float elapsed_s = watch->started ? lesser((float)(now_s - watch->looked_s), most_s) : 0.01f;
    watch->lighting = lighting_of(tamper, &motion->cells);
    follow_jitter(watch, motion, elapsed_s);
    view_take(&tamper->current, &motion->cells);
    if (!watch->started) {
        watch->suspected_since_s = now_s;
        watch->known_lighting = watch->lighting;
    }
    watch->started = true;
    watch->looked_s = now_s;
    bool settled_anew = follow_suspicion(watch, look(tamper, elapsed_s, now_s), now_s);
    /* The infrared filter may darken or blur the picture as it swings, so the switch is taken when
     * the view is right again. A cover, which also takes the colour away, is then no switch. */
    if (watch->suspected.kind != TAMPER_NONE || watch->settled.kind != TAMPER_NONE)
        return settled_anew;
    bool switched = watch->lighting != watch->known_lighting;
    watch->known_lighting = watch->lighting;
    if (switched || motion->scene_changed)
        event_book_hold(book, &(struct sighting){.type = EVENT_SCENE_CHANGE,
                                                 .box = WHOLE_PICTURE,
                                                 .hold_s = (float)REPORT_AFTER_S});
    return settled_anew || switched;
}

struct tamper_outcome tamper_update(struct tamper *tamper, const struct scene_input *input,
                                    bool report, struct event_book *book)
{
    struct tamper_watch *watch = &tamper->watch;
    double now_s = input->time.monotonic_s;
    struct tamper_outcome outcome = {0};
    bool due =
        !watch->started || input->motion->scene_changed || now_s - watch->looked_s >= LOOK_EVERY_S;
    if (due && !input->damaged)
        outcome.view_is_new = review(tamper, input, book);
    freeze_update(&watch->freeze, input);
    if (report)
        report_tampering(watch, now_s, book);
    outcome.blinded = !same_suspicion(watch->settled, watch->suspected);
    return outcome;
}

bool tamper_is_calm(const struct tamper *tamper)
{
    const struct tamper_watch *watch = &tamper->watch;
    return watch->started && watch->suspected.kind == TAMPER_NONE &&
           watch->settled.kind == TAMPER_NONE;
}

bool tamper_would_stay_calm(const struct tamper *tamper, const struct vision_cells *cells)
{
    struct tamper trial = *tamper;
    view_take(&trial.current, cells);
    return lighting_of(tamper, cells) == tamper->watch.lighting &&
           look(&trial, 0, tamper->watch.looked_s + SETTLE_S).kind == TAMPER_NONE;
}

void tamper_forget_watch(struct tamper *tamper)
{
    memset(&tamper->watch, 0, sizeof tamper->watch);
}

void tamper_forget_views(struct tamper *tamper)
{
    hidden_blocks hidden = tamper->hidden;
    memset(tamper, 0, sizeof *tamper);
    tamper->hidden = hidden;
}

/* The stored form is this tag, then the views in this machine's byte order. */
static const char FORMAT[8] = "vgview1";

size_t tamper_export(const struct tamper *tamper, void *out, size_t capacity)
{
    size_t size = sizeof FORMAT + sizeof tamper->references;
    if (tamper->references[LIGHTING_COLOUR].learned_s == 0 &&
        tamper->references[LIGHTING_MONOCHROME].learned_s == 0)
        return 0;
    if (size <= capacity) {
        memcpy(out, FORMAT, sizeof FORMAT);
        memcpy((char *)out + sizeof FORMAT, tamper->references, sizeof tamper->references);
    }
    return size;
}

/* Written so that a NaN fails. */
static bool plausible(const struct long_term_view *reference)
{
    bool good = reference->learned_s >= 0 && reference->learned_s <= VIEW_MEMORY_S;
    for (int i = 0; i < VIEW_SIZE; i++) {
        float brightness = reference->view.brightness[i], detail = reference->view.detail[i];
        good = good && brightness > -1 && brightness < 256 && detail > -1 && detail < 4 * 256;
    }
    return good;
}

bool tamper_import(struct tamper *tamper, const void *bytes, size_t size)
{
    struct long_term_view references[LIGHTING_COUNT];
    if (size != sizeof FORMAT + sizeof references || memcmp(bytes, FORMAT, sizeof FORMAT) != 0)
        return false;
    memcpy(references, (const char *)bytes + sizeof FORMAT, sizeof references);
    if (!plausible(&references[LIGHTING_COLOUR]) || !plausible(&references[LIGHTING_MONOCHROME]))
        return false;
    memcpy(tamper->references, references, sizeof references);
    return true;
}
