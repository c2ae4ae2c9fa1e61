#include "api/json/history.h"

#include <math.h>

static json_t *verdict_json(enum verdict verdict)
{
    return json_text(verdict == VERDICT_NONE ? NULL : verdict_names[verdict]);
}

json_t *incident_json(const struct incident *incident)
{
    json_t *types = json_array(), *rules = json_array();
    for (int type = 0; type < EVENT_TYPE_COUNT; type++)
        if (incident->types >> type & 1)
            json_push(&types, json_string(event_type_names[type]));
    for (int i = 0; i < incident->rule_count; i++)
        json_push(&rules, json_text(incident->rules[i]));
    json_t *moment = moment_json(incident->moment);
    json_put(&moment, "event", id_json(incident->moment_event));

    json_t *json = json_object();
    json_put(&json, "id", json_integer(incident->id));
    json_put(&json, "camera", json_text(incident->camera));
    json_put(&json, "start_time", time_json(incident->start_time));
    json_put(&json, "end_time", incident->open ? json_null() : time_json(incident->end_time));
    json_put(&json, "started_at", calendar_json(incident->start_time));
    json_put(&json, "ended_at", incident->open ? json_null() : calendar_json(incident->end_time));
    json_put(&json, "event_count", json_integer(incident->event_count));
    json_put(&json, "types", types);
    json_put(&json, "rules", rules);
    json_put(&json, "classes", classes_json(incident->classes));
    json_put(&json, "picture_event", id_json(incident->picture_event));
    json_put(&json, "box", box_json(incident->box));
    json_put(&json, "has_snapshot", json_boolean(incident->picture_event));
    json_put(&json, "has_clip", json_boolean(incident->has_clip));
    json_put(&json, "moment", moment);
    json_put(&json, "revision", json_integer(incident->revision));
    json_put(&json, "verdict", verdict_json(incident->verdict));
    json_put(&json, "earlier_verdict", verdict_json(incident->earlier_verdict));
    json_put(&json, "note", incident->note[0] ? json_text(incident->note) : json_string(""));
    json_put(&json, "locked", json_boolean(incident->locked));
    return json;
}

json_t *paths_json(const struct object_path *paths, int count)
{
    json_t *list = json_array();
    for (const struct object_path *path = paths; path < paths + count; path++) {
        json_t *points = json_array(), *times = json_array(), *boxes = json_array();
        for (int i = 0; i < path->length; i++) {
            json_push(&points, point_json(box_foot(path->samples[i].box)));
            json_push(&times, time_json(path->samples[i].time));
            json_push(&boxes, box_json(path->samples[i].box));
        }
        json_push(&list, json_pack("{sI so so so}", "object", (json_int_t)path->object, "points",
                                   points, "times", times, "boxes", boxes));
    }
    return list;
}

json_t *spans_json(const struct clip *clip)
{
    json_t *list = json_array();
    for (int i = 0; i < clip->span_count; i++) {
        const struct clip_span *span = &clip->spans[i];
        json_push(&list,
                  json_pack("{so so so}", "time", time_json(span->time), "clip_s",
                            time_json(span->clip_s), "duration_s", time_json(span->duration_s)));
    }
    return list;
}

/* A time that the clip lacks gets the place where that video would have been. */
void moment_json_place(json_t *document, const struct clip *clip)
{
    json_t *moment = json_object_get(document, "moment");
    double time = json_number_value(json_object_get(moment, "time")), clip_s = 0;
    for (int i = 0; i < clip->span_count && clip->spans[i].time <= time; i++)
        clip_s =
            clip->spans[i].clip_s + fmin(time - clip->spans[i].time, clip->spans[i].duration_s);
    json_object_set_new(moment, "clip_s", clip->span_count ? time_json(clip_s) : json_null());
}
