#include "daemon/scene/rules/class_filter.h"

#include <libavutil/mem.h>

struct held_sighting {
    struct sighting sighting; /* the first one */
    double held_s;
};

enum decision {
    REPORT,
    HOLD,
    DROP,
};

/* Brings the sighting's class up to date. `due`: it can wait no longer. */
static enum decision decide(struct sighting *sighting, const struct rule_frame *frame,
                            const float *pending_s, bool due)
{
    const struct rules_input *input = frame->input;
    int at = 0;
    while (at < input->object_count && input->objects[at].record.id != sighting->object)
        at++;
    bool gone = at == input->object_count;
    if (!gone) {
        sighting->class = input->objects[at].record.class;
        sighting->class_pending = input->objects[at].class_pending;
    }
    if (sighting->class == CLASS_NONE)
        return REPORT;
    if (sighting->class_pending)
        return due || gone || pending_s[at] + frame->elapsed_s > CLASS_WAIT_S ? REPORT : HOLD;
    if (sighting->filter->classes >> sighting->class & 1)
        return REPORT;
    /* A later look may still name it. */
    return sighting->class == CLASS_UNKNOWN && !due && !gone ? HOLD : DROP;
}

static bool is_held(const struct class_filter *filter, const struct sighting *sighting)
{
    for (int i = 0; !sighting->instant && i < filter->held_count; i++) {
        const struct sighting *held = &filter->held[i].sighting;
        if (held->filter == sighting->filter && held->type == sighting->type &&
            held->object == sighting->object)
            return true;
    }
    return false;
}

/* False when there is no room. */
static bool hold(struct class_filter *filter, const struct sighting *sighting, double now_s)
{
    if (is_held(filter, sighting))
        return true;
    struct held_sighting *held = NULL;
    if (filter->held_count < CLASS_FILTER_MAX_HELD)
        held = av_fast_realloc(filter->held, &filter->held_bytes,
                               (filter->held_count + 1) * sizeof *held);
    if (!held)
        return false;
    filter->held = held;
    held[filter->held_count++] = (struct held_sighting){*sighting, now_s};
    return true;
}

static void release_held(struct class_filter *filter, const struct rule_frame *frame,
                         const float *pending_s)
{
    int kept = 0;
    for (int i = 0; i < filter->held_count; i++) {
        struct held_sighting held = filter->held[i];
        double waited_s = frame->now_s - held.held_s;
        /* The next frame would be too late. */
        bool due = waited_s + frame->elapsed_s > CLASS_WAIT_S;
        enum decision decision = decide(&held.sighting, frame, pending_s, due);
        if (decision == HOLD)
            filter->held[kept++] = held;
        if (decision == REPORT) {
            held.sighting.since_s += waited_s;
            held.sighting.filter = NULL;
            rule_report(frame, held.sighting);
        }
    }
    filter->held_count = kept;
}

void class_filter_apply(struct class_filter *filter, const struct rule_frame *frame,
                        const float *pending_s)
{
    struct findings *findings = frame->findings;
    release_held(filter, frame, pending_s);
    int kept = 0;
    for (int i = 0; i < findings->sighting_count; i++) {
        struct sighting sighting = findings->sightings[i];
        enum decision decision =
            sighting.filter ? decide(&sighting, frame, pending_s, false) : REPORT;
        if (decision == REPORT ||
            (decision == HOLD && !hold(filter, &sighting, frame->now_s) && sighting.class_pending))
            findings->sightings[kept++] = sighting;
    }
    findings->sighting_count = kept;
}

void class_filter_move(struct class_filter *filter, const struct rule_state *rules, int count)
{
    int kept = 0;
    for (int i = 0; i < filter->held_count; i++) {
        struct held_sighting held = filter->held[i];
        int at = 0;
        while (at < count && !rule_equal(&rules[at].rule, held.sighting.filter))
            at++;
        if (at == count)
            continue;
        sighting_set_rule(&held.sighting, &rules[at].rule);
        filter->held[kept++] = held;
    }
    filter->held_count = kept;
}

void class_filter_free(struct class_filter *filter)
{
    av_free(filter->held);
}
