/* The preview of an ignored area. The camera's rules judge the replay twice: as it was, and without
 * the objects in the area. A stored event would have gone if only the first gives cause for it. */
#include "daemon/scene/rules/ignore.h"
#include "daemon/store/db/event_table.h"
#include "daemon/store/db/incident_table.h"
#include "daemon/store/history/search.h"
#include "daemon/store/preview/trial.h"

#include <libavutil/mem.h>

#include <math.h>
#include <string.h>

/* A replay may find an event this much sooner or later than the camera did. */
static const double TOLERANCE_S = 1;
/* Events are in the order in which they were noticed, and are dated back by up to this. */
static const double BACKDATING_S = 5;

enum pass {
    PASS_AS_IT_WAS,
    PASS_IGNORING,
    PASS_COUNT,
};

struct suspect {
    bool caused[PASS_COUNT];
    uint32_t run;
    struct event event; /* last, for event_size() */
};

struct comparison {
    struct trial *trial;
    struct rules *rules[PASS_COUNT];
    sqlite3_stmt *stored; /* NULL at its end */
    double read_until;
    struct id_range read_incident; /* the events of the last that was read, */
    uint32_t read_run;             /* which are all of one run */
    int count;
    unsigned bytes;
    struct suspect *suspects;      /* the stored events around the present frame */
    struct id_range last_incident; /* its events */
    int64_t *real_incidents;       /* those counted in the preview */
    struct scene_object ignoring[TRACKS_MAX_OBJECTS];
};

/* Makes `range` the events of this one's incident. False if it was that already. */
static bool move_to_incident(struct sql *sql, const struct event *event, struct id_range *range)
{
    if (event->id >= range->first && event->id <= range->last)
        return false;
    range->first = incident_of_event(sql, event->camera, event->id);
    range->last = sql_run(sql, "SELECT last_event FROM incidents WHERE id = ?", "l", range->first);
    return true;
}

static bool read_suspects(struct comparison *self, double time)
{
    while (self->stored && self->read_until <= time + BACKDATING_S) {
        if (!sql_row(self->trial->sql, self->stored)) {
            self->stored = NULL;
            break;
        }
        struct suspect *all =
            av_fast_realloc(self->suspects, &self->bytes, (self->count + 1) * sizeof *all);
        if (!all)
            return false;
        self->suspects = all;
        struct suspect *next = &all[self->count];
        next->caused[PASS_AS_IT_WAS] = next->caused[PASS_IGNORING] = false;
        event_from_row(self->stored, &next->event);
        if (move_to_incident(self->trial->sql, &next->event, &self->read_incident))
            self->read_run = trail_event_span(self->trial->sql, &next->event).run;
        next->run = self->read_run;
        self->read_until = next->event.start_time;
        self->count += next->event.object_count > 0;
    }
    return true;
}

static void note_cause(struct comparison *self, enum pass pass, const struct sighting *sighting,
                       double time)
{
    struct stored_object object = replay_identify(&self->trial->replay, sighting->object);
    for (struct suspect *suspect = self->suspects; suspect < self->suspects + self->count;
         suspect++) {
        const struct event *event = &suspect->event;
        suspect->caused[pass] |=
            !suspect->caused[pass] && event->type == sighting->type &&
            time >= event->start_time - TOLERANCE_S && strcmp(event->rule, sighting->rule) == 0 &&
            suspect->run == object.run && event_object_index(event, object.id) >= 0;
    }
}

static void judge_frame(struct comparison *self, enum pass pass, const struct rules_input *frame)
{
    const struct findings *findings = rules_update(self->rules[pass], frame);
    for (int i = 0; i < findings->sighting_count; i++)
        note_cause(self, pass, &findings->sightings[i], frame->time.label);
    for (int i = 0; i < frame->object_count; i++) {
        struct sighting motion = {
            .type = EVENT_MOTION, .rule = "", .object = frame->objects[i].record.id};
        if (frame->objects[i].moving)
            note_cause(self, pass, &motion, frame->time.label);
    }
}

static bool would_have_gone(const struct comparison *self, const struct suspect *suspect)
{
    const struct event *event = &suspect->event;
    if (event->type == EVENT_OBJECT_LEFT || event->type == EVENT_OBJECT_REMOVED)
        return ignore_hides(self->trial->rule, event->box);
    return suspect->caused[PASS_AS_IT_WAS] && !suspect->caused[PASS_IGNORING];
}

/* Events are settled as they end, so those of two incidents may alternate. */
static bool count_real_incident(struct comparison *self, const struct event *event)
{
    struct sql *sql = self->trial->sql;
    if (!move_to_incident(sql, event, &self->last_incident))
        return true;
    int64_t id = self->last_incident.first;
    if (!sql_run(sql, "SELECT verdict = 'real' FROM incidents WHERE id = ?", "l", id))
        return true;
    int *count = &self->trial->preview->real_incidents;
    for (int i = *count - 1; i >= 0; i--)
        if (self->real_incidents[i] == id)
            return true;
    return av_dynarray2_add((void **)&self->real_incidents, count, sizeof id, (const uint8_t *)&id);
}

static bool settle_suspects(struct comparison *self, double time)
{
    int kept = 0;
    for (int i = 0; i < self->count; i++) {
        struct suspect *suspect = &self->suspects[i];
        bool is_over = time > suspect->event.end_time + TOLERANCE_S;
        if (is_over && would_have_gone(self, suspect) &&
            trial_add_event(self->trial, &suspect->event, suspect->run) &&
            !count_real_incident(self, &suspect->event))
            return false;
        if (!is_over && !suspect->caused[PASS_IGNORING] && kept++ != i)
            memcpy(&self->suspects[kept - 1], suspect,
                   offsetof(struct suspect, event) + event_size(&suspect->event));
    }
    self->count = kept;
    return true;
}

static bool play(struct comparison *self)
{
    struct path_replay *replay = &self->trial->replay;
    while (replay_next(replay)) {
        struct rules_input frame = replay->frame;
        if (!read_suspects(self, frame.time.label) || !settle_suspects(self, frame.time.label))
            return false;
        judge_frame(self, PASS_AS_IT_WAS, &frame);
        frame.objects = self->ignoring;
        for (int i = 0; i < frame.object_count; i++) {
            self->ignoring[i] = replay->objects[i];
            ignore_apply(self->trial->rule, &self->ignoring[i]);
        }
        judge_frame(self, PASS_IGNORING, &frame);
    }
    for (double time = replay->frame.time.label; self->stored; time = self->read_until)
        if (!read_suspects(self, time) || !settle_suspects(self, INFINITY))
            return false;
    return settle_suspects(self, INFINITY);
}

bool trial_prevent_events(struct trial *trial)
{
    const struct camera_period *period = &trial->preview->period;
    struct comparison self = {
        .trial = trial,
        .stored = search_camera(trial->sql, period->camera, period->since, period->until),
        .read_until = -INFINITY};
    bool done = true;
    for (int pass = 0; pass < PASS_COUNT; pass++)
        done = done && (self.rules[pass] = rules_create()) &&
               rules_configure(self.rules[pass], trial->settings, NULL);
    done = done && play(&self);
    for (int pass = 0; pass < PASS_COUNT; pass++)
        rules_destroy(self.rules[pass]);
    av_free(self.suspects);
    av_free(self.real_incidents);
    return done;
}
