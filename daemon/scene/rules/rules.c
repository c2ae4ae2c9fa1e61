#include "daemon/scene/rules/rules.h"

#include "daemon/scene/rules/company.h"
#include "daemon/scene/rules/judge.h"

#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 2 * TRACKS_MAX_OBJECTS
};

/* Labels below a year are seconds into a file. */
static const double FIRST_DATE_S = 365 * 86400;

struct rule_entry {
    struct rule_state state;
    bool used;                 /* an update has seen it, so it may have open events */
    union visit visits[SLOTS]; /* by the object's slot */
};

struct rules {
    int count;
    struct rule_entry *entries[RULES_PER_CAMERA];
    char names[RULES_PER_CAMERA][NAME_SIZE];
    int retired_count; /* rules whose events the next update ends */
    char retired[RULES_PER_CAMERA][NAME_SIZE];
    float hold_s, max_length_s;
    bool running;
    double first_s, previous_s, intact_s;
    uint32_t slots[SLOTS]; /* the id of the object in each; 0: free */
    struct company companies[SLOTS];
};

struct rules *rules_create(const struct camera_settings *settings)
{
    struct rules *rules = calloc(1, sizeof *rules);
    if (rules && !rules_configure(rules, settings)) {
        free(rules);
        return NULL;
    }
    return rules;
}

void rules_destroy(struct rules *rules)
{
    for (int i = 0; rules && i < rules->count; i++)
        free(rules->entries[i]);
    free(rules);
}

static struct rule_entry *find_unchanged(const struct rules *rules, const struct rule *rule)
{
    for (int i = 0; i < rules->count; i++)
        if (rule_equal(&rules->entries[i]->state.rule, rule))
            return rules->entries[i];
    return NULL;
}

static bool holds_entry(struct rule_entry *const *entries, int count,
                        const struct rule_entry *entry)
{
    for (int i = 0; i < count; i++)
        if (entries[i] == entry)
            return true;
    return false;
}

bool rules_configure(struct rules *rules, const struct camera_settings *settings)
{
    struct rule_entry *next[RULES_PER_CAMERA] = {0};
    for (int i = 0; i < settings->rule_count; i++) {
        next[i] = find_unchanged(rules, &settings->rules[i]);
        if (!next[i] && !(next[i] = calloc(1, sizeof *next[i]))) {
            while (i-- > 0)
                if (!holds_entry(rules->entries, rules->count, next[i]))
                    free(next[i]);
            return false;
        }
        next[i]->state.rule = settings->rules[i];
    }
    for (int i = 0; i < rules->count; i++) {
        if (holds_entry(next, settings->rule_count, rules->entries[i]))
            continue;
        /* Only the rules of the last update are used, so the list cannot overflow. */
        if (rules->entries[i]->used)
            memcpy(rules->retired[rules->retired_count++], rules->names[i], NAME_SIZE);
        free(rules->entries[i]);
    }
    rules->count = settings->rule_count;
    for (int i = 0; i < rules->count; i++) {
        rules->entries[i] = next[i];
        memcpy(rules->names[i], settings->rules[i].name, NAME_SIZE);
    }
    rules->hold_s = settings->event_hold_s;
    rules->max_length_s = settings->event_max_length_s;
    return true;
}

void rules_reset(struct rules *rules)
{
    memset(rules->slots, 0, sizeof rules->slots);
    rules->running = false;
    for (int i = 0; i < rules->count; i++)
        rules->entries[i]->state.flow_course_s = 0;
}

void rules_describe(const struct rules *rules, struct tracks *tracks)
{
    tracks->rule_count = rules->count;
    tracks->rule_names = rules->names;
}

static void arm(struct rules *rules, double label)
{
    struct tm local;
    bool dated = false;
    for (int i = 0; i < rules->count; i++) {
        struct rule_state *state = &rules->entries[i]->state;
        if (state->rule.schedule.count > 0 && label >= FIRST_DATE_S && !dated)
            dated = localtime_r(&(time_t){label}, &local);
        state->armed = !dated || schedule_holds(&state->rule.schedule, &local);
        rules->entries[i]->used = true;
    }
}

static void release_lost_objects(struct rules *rules, const struct rules_input *input,
                                 const struct rule_frame *frame)
{
    for (int slot = 0; slot < SLOTS; slot++) {
        bool lost = rules->slots[slot] != 0;
        for (int i = 0; lost && i < input->object_count; i++)
            lost = input->objects[i].record.id != rules->slots[slot];
        if (!lost)
            continue;
        rules->slots[slot] = 0;
        for (int i = 0; i < rules->count; i++) {
            struct rule_entry *entry = rules->entries[i];
            if (entry->state.rule.kind == RULE_LINE)
                line_judge_loss(&entry->state, &entry->visits[slot].line, frame);
        }
    }
}

static int find_slot(const struct rules *rules, uint32_t id)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (rules->slots[slot] == id)
            return slot;
    return -1;
}

static void judge_object(struct rules *rules, struct scene_object *object,
                         const struct rule_frame *frame)
{
    object->record.zones = 0;
    object->watched = false;
    int slot = find_slot(rules, object->record.id);
    bool newborn = slot < 0;
    if (newborn && (slot = find_slot(rules, 0)) < 0)
        return;
    rules->slots[slot] = object->record.id;
    if (newborn)
        rules->companies[slot] = (struct company){0};
    bool carried = company_follow(&rules->companies[slot], object, frame);
    for (int i = 0; i < rules->count; i++) {
        struct rule_state *state = &rules->entries[i]->state;
        union visit *visit = &rules->entries[i]->visits[slot];
        if (newborn)
            memset(visit, 0, sizeof *visit);
        if (state->rule.kind == RULE_LINE)
            line_judge_object(state, &visit->line, object, newborn, frame);
        if (state->rule.kind == RULE_ZONE &&
            zone_judge_object(state, &visit->zone, object, carried, frame))
            object->record.zones |= UINT64_C(1) << i;
    }
}

static const struct zone_flow *flow_of(const struct rules_input *input, int rule)
{
    for (int i = 0; !input->damaged && i < input->flow_count; i++)
        if (input->flows[i].rule == rule)
            return &input->flows[i];
    return NULL;
}

void rules_update(struct rules *rules, const struct rules_input *input, struct event_book *book)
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
        .book = book,
    };
    rules->previous_s = now_s;

    while (rules->retired_count > 0)
        event_book_close_rule(book, rules->retired[--rules->retired_count]);
    arm(rules, input->time.label);
    release_lost_objects(rules, input, &frame);
    for (int i = 0; i < input->object_count; i++)
        judge_object(rules, &input->objects[i], &frame);
    for (int i = 0; i < rules->count; i++)
        if (rules->entries[i]->state.rule.kind == RULE_ZONE)
            zone_judge_flow(&rules->entries[i]->state, flow_of(input, i), &frame);
}
