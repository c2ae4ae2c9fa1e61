#include "daemon/scene/rules/rules.h"

#include "daemon/scene/rules/class_filter.h"
#include "daemon/scene/rules/company.h"
#include "daemon/scene/rules/ignore.h"
#include "daemon/scene/rules/judge.h"

#include <libavutil/common.h>
#include <libavutil/mem.h>

#include <stdlib.h>
#include <string.h>

/* Labels below a year are seconds into a file. */
static const double FIRST_DATE_S = 365 * 86400;

struct rules {
    int count;
    struct rule_state *states;
    char names[RULES_PER_CAMERA][NAME_SIZE];
    float hold_s, max_length_s;
    struct location location;
    bool running;
    double first_s, previous_s, intact_s;
    uint32_t slots[RULE_SLOTS]; /* the id of the object in each; 0: free */
    int slots_used;             /* those from here on are free */
    struct company companies[RULE_SLOTS];
    double settled_s[RULE_SLOTS]; /* when its class was last not pending, or it was first seen */
    float pending_s[TRACKS_MAX_OBJECTS]; /* since then, for each object of the frame */
    struct class_filter filter;
    struct findings findings;
};

struct rules *rules_create(void)
{
    return calloc(1, sizeof(struct rules));
}

void rules_destroy(struct rules *rules)
{
    if (!rules)
        return;
    av_free(rules->findings.sightings);
    class_filter_free(&rules->filter);
    free(rules->states);
    free(rules);
}

bool rules_configure(struct rules *rules, const struct camera_settings *settings,
                     struct event_book *book)
{
    int count = settings->rule_count;
    struct rule_state *next = NULL;
    if (count > 0 && !(next = calloc(count, sizeof *next)))
        return false;
    for (int old = 0; old < rules->count; old++) {
        int i = 0;
        while (i < count && !rule_equal(&rules->states[old].rule, &settings->rules[i]))
            i++;
        if (i < count)
            next[i] = rules->states[old];
        else
            event_book_close(book, rules->names[old]);
    }
    for (int i = 0; i < count; i++) {
        next[i].rule = settings->rules[i];
        memcpy(rules->names[i], settings->rules[i].name, NAME_SIZE);
    }
    class_filter_move(&rules->filter, next, count);
    free(rules->states);
    rules->states = next;
    rules->count = count;
    rules->hold_s = settings->event_hold_s;
    rules->max_length_s = settings->event_max_length_s;
    rules->location = settings->location;
    return true;
}

void rules_reset(struct rules *rules)
{
    memset(rules->slots, 0, sizeof rules->slots);
    rules->slots_used = 0;
    rules->running = false;
    for (int i = 0; i < rules->count; i++)
        rules->states[i].flow_course_s = 0;
}

const struct findings *rules_finish(struct rules *rules)
{
    const struct rule_frame frame = {.now_s = rules->previous_s,
                                     .input = &(struct rules_input){.object_count = 0},
                                     .findings = &rules->findings};
    rules->findings.sighting_count = 0;
    class_filter_apply(&rules->filter, &frame, NULL);
    rules_reset(rules);
    return &rules->findings;
}

void rules_describe(const struct rules *rules, struct tracks *tracks)
{
    tracks->rule_count = rules->count;
    tracks->rule_names = rules->names;
}

void rules_ignore(const struct rules *rules, struct scene_object *objects, int count)
{
    for (int i = 0; i < rules->count; i++)
        for (int j = 0; rule_kind_masks(rules->states[i].rule.kind) && j < count; j++)
            ignore_apply(&rules->states[i].rule, &objects[j]);
}

void rules_mark_ignored(const struct rules *rules, uint8_t *cells, int width, int height)
{
    memset(cells, 0, (size_t)width * height);
    for (int i = 0; i < rules->count; i++)
        if (rule_kind_masks(rules->states[i].rule.kind))
            polygon_cover(&rules->states[i].rule.shape, cells, width, height);
}

static void arm(struct rules *rules, double label)
{
    struct tm local;
    bool dated = false;
    for (int i = 0; i < rules->count; i++) {
        struct rule_state *state = &rules->states[i];
        if (state->rule.schedule.count > 0 && label >= FIRST_DATE_S && !dated)
            dated = localtime_r(&(time_t){label}, &local);
        state->armed = !dated || schedule_holds(&state->rule.schedule, &local, &rules->location);
    }
}

static void release_lost_objects(struct rules *rules, const struct rules_input *input,
                                 const struct rule_frame *frame)
{
    for (int slot = 0; slot < rules->slots_used; slot++) {
        bool lost = rules->slots[slot] != 0;
        for (int i = 0; lost && i < input->object_count; i++)
            lost = input->objects[i].record.id != rules->slots[slot];
        if (!lost)
            continue;
        rules->slots[slot] = 0;
        for (int i = 0; i < rules->count; i++) {
            const struct rule_state *state = &rules->states[i];
            if (state->rule.kind == RULE_LINE)
                line_settle(state, &state->visits[slot].line, frame);
        }
    }
    while (rules->slots_used && !rules->slots[rules->slots_used - 1])
        rules->slots_used--;
}

static int find_slot(const struct rules *rules, uint32_t id)
{
    for (int slot = 0; slot <= rules->slots_used && slot < RULE_SLOTS; slot++)
        if (rules->slots[slot] == id)
            return slot;
    return -1;
}

static struct object_findings judge_object(struct rules *rules, const struct scene_object *object,
                                           const struct rule_frame *frame, float *pending_s)
{
    struct object_findings all = {0};
    *pending_s = 0;
    int slot = find_slot(rules, object->record.id);
    bool newborn = slot < 0;
    if (newborn && (slot = find_slot(rules, 0)) < 0)
        return all;
    rules->slots[slot] = object->record.id;
    rules->slots_used = FFMAX(rules->slots_used, slot + 1);
    if (newborn)
        rules->companies[slot] = (struct company){0};
    if (newborn || !object->class_pending)
        rules->settled_s[slot] = frame->now_s;
    *pending_s = frame->now_s - rules->settled_s[slot];
    bool carried = company_follow(&rules->companies[slot], object, frame);
    for (int i = 0; i < rules->count; i++) {
        struct rule_state *state = &rules->states[i];
        union visit *visit = &state->visits[slot];
        if (newborn)
            memset(visit, 0, sizeof *visit);
        if (state->rule.kind == RULE_LINE)
            line_judge_object(state, &visit->line, object, newborn, frame);
        if (state->rule.kind != RULE_ZONE)
            continue;
        struct object_findings found =
            zone_judge_object(state, &visit->zone, object, carried, frame);
        all.zones |= found.zones << i;
        all.watched |= found.watched;
        all.lying |= found.lying;
    }
    return all;
}

static const struct zone_flow *flow_of(const struct rules_input *input, int rule)
{
    for (int i = 0; !input->damaged && i < input->flow_count; i++)
        if (input->flows[i].rule == rule)
            return &input->flows[i];
    return NULL;
}

const struct findings *rules_update(struct rules *rules, const struct rules_input *input)
{
    double now_s = input->time.monotonic_s;
    if (!rules->running)
        rules->first_s = rules->previous_s = now_s;
    rules->running = true;
    rules->intact_s = input->damaged ? 0 : rules->intact_s + (now_s - rules->previous_s);
    const struct rule_frame frame = {
        .now_s = now_s,
        .elapsed_s = now_s - rules->previous_s,
        .running_s = now_s - rules->first_s,
        .intact_s = rules->intact_s,
        .input = input,
        .hold_s = rules->hold_s,
        .max_length_s = rules->max_length_s,
        .findings = &rules->findings,
    };
    rules->previous_s = now_s;

    rules->findings.sighting_count = 0;
    arm(rules, input->time.label);
    release_lost_objects(rules, input, &frame);
    for (int i = 0; i < input->object_count; i++)
        rules->findings.objects[i] =
            judge_object(rules, &input->objects[i], &frame, &rules->pending_s[i]);
    for (int i = 0; i < rules->count; i++)
        if (rules->states[i].rule.kind == RULE_ZONE)
            zone_judge_flow(&rules->states[i], flow_of(input, i), &frame);
    class_filter_apply(&rules->filter, &frame, rules->pending_s);
    return &rules->findings;
}
