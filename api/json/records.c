#include "api/json/records.h"

#include "config/values/lists.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

/* Under a tenth of a pixel in the largest picture. */
static json_t *fraction_json(double value)
{
    return json_rounded(value, 5);
}

json_t *point_json(struct point point)
{
    return json_pack("[oo]", fraction_json(point.x), fraction_json(point.y));
}

json_t *box_json(struct box box)
{
    return json_pack("[oooo]", fraction_json(box.x), fraction_json(box.y), fraction_json(box.width),
                     fraction_json(box.height));
}

json_t *time_json(double time)
{
    return json_rounded(time, 3);
}

json_t *points_json(const struct point *points, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_push(&array, point_json(points[i]));
    return array;
}

json_t *list_json(const char *list)
{
    json_t *array = json_array();
    for (char item[2 * NAME_SIZE]; list_next(&list, item, sizeof item);)
        json_push(&array, json_text(item));
    return array;
}

json_t *classes_json(unsigned classes)
{
    json_t *array = json_array();
    for (enum object_class class = CLASS_UNKNOWN; class < CLASS_COUNT; class ++)
        if (classes >> class & 1)
            json_push(&array, json_string(class_names[class]));
    return array;
}

static json_t *object_json(const struct tracks *tracks, const struct tracked_object *object)
{
    json_t *zones = json_array();
    for (int i = 0; i < tracks->rule_count; i++)
        if (object->zones >> i & 1)
            json_push(&zones, json_text(tracks->rule_names[i]));
    json_t *json =
        json_pack("{sI so so so so so}", "id", (json_int_t)object->id, "box", box_json(object->box),
                  "velocity", point_json(object->velocity), "age", time_json(object->age_s),
                  "zones", zones, "path", points_json(object->path, object->path_length));
    json_put(&json, "class", json_text(class_names[object->class]));
    json_put(&json, "label", json_text(object->label));
    json_put(&json, "confidence",
             object->label ? json_rounded(object->confidence, 2) : json_null());
    if (object->distance_m > 0)
        json_put(&json, "distance_m", json_rounded(object->distance_m, 2));
    return json;
}

static json_t *tracked_point_json(const struct tracked_point *point)
{
    json_t *json = json_object();
    json_put(&json, "id", json_integer(point->id));
    json_put(&json, "object", id_json(point->object));
    json_put(&json, "x", fraction_json(point->x));
    json_put(&json, "y", fraction_json(point->y));
    json_put(&json, "dx", fraction_json(point->dx));
    json_put(&json, "dy", fraction_json(point->dy));
    json_put(&json, "error", json_rounded(point->error, 2));
    json_put(&json, "min_eigenvalue", json_rounded(point->min_eigenvalue, 6));
    return json;
}

static json_t *flow_json(const struct tracks *tracks, const struct zone_flow *flow)
{
    /* On the screen, so that a diagonal is 45 degrees whatever the picture's shape. */
    double degrees =
        atan2f(flow->velocity.x * tracks->width, -flow->velocity.y * tracks->height) * 180 / M_PI;
    double speed = hypotf(flow->velocity.x, flow->velocity.y);
    json_t *json = json_object();
    json_put(&json, "zone", json_text(tracks->rule_names[flow->rule]));
    json_put(&json, "velocity", point_json(flow->velocity));
    json_put(&json, "speed", fraction_json(speed));
    json_put(&json, "direction",
             speed > 0 ? json_rounded(fmod(degrees + 360, 360), 1) : json_null());
    json_put(&json, "moving_share", json_rounded(flow->moving_share, 3));
    return json;
}

json_t *tracks_json(const struct tracks *tracks)
{
    json_t *objects = json_array(), *rejected = json_array();
    json_t *points = json_array(), *flows = json_array();
    for (int i = 0; i < tracks->object_count; i++)
        json_push(&objects, object_json(tracks, &tracks->objects[i]));
    for (int i = 0; i < tracks->rejected_count; i++)
        json_push(&rejected, json_pack("{so ss}", "box", box_json(tracks->rejected[i].box),
                                       "reason", rejection_names[tracks->rejected[i].reason]));
    for (int i = 0; i < tracks->point_count; i++)
        json_push(&points, tracked_point_json(&tracks->points[i]));
    for (int i = 0; i < tracks->flow_count; i++)
        json_push(&flows, flow_json(tracks, &tracks->flows[i]));
    return json_pack("{so sI so si si so so so so}", "camera", json_text(tracks->camera), "frame",
                     (json_int_t)tracks->frame, "time", time_json(tracks->time), "width",
                     tracks->width, "height", tracks->height, "objects", objects, "rejected",
                     rejected, "points", points, "flows", flows);
}

json_t *calendar_json(double time)
{
    long long milliseconds = llround(time * 1000);
    time_t seconds = milliseconds / 1000;
    struct tm fields;
    char date[40];
    if (milliseconds < 0 || !gmtime_r(&seconds, &fields))
        return json_null();
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", &fields);
    return json_sprintf("%s.%03lldZ", date, milliseconds % 1000);
}

static json_t *detail_json(const struct event *event)
{
    const struct event_detail *detail = &event->detail;
    json_t *json = json_object();
    if (detail->direction != CROSSING_NONE)
        json_put(&json, "direction", json_string(crossing_names[detail->direction]));
    if (detail->direction_name[0])
        json_put(&json, "direction_name", json_text(detail->direction_name));
    if (detail->kind != TAMPER_NONE)
        json_put(&json, "kind", json_string(tamper_kind_names[detail->kind]));
    if (detail->kind == TAMPER_MOVED)
        json_put(&json, "shift", point_json(detail->shift));
    if (event->cause[0])
        json_put(&json, "cause", json_text(event->cause));
    if (!event->open && detail->ended_by != ENDED_BY_NONE)
        json_put(&json, "ended_by", json_string(outage_ending_names[detail->ended_by]));
    return json;
}

json_t *id_json(int64_t id)
{
    return id ? json_integer(id) : json_null();
}

json_t *moment_json(struct moment moment)
{
    return json_pack("{so so}", "object", id_json(moment.object), "time", time_json(moment.time));
}

json_t *event_json(const struct event *event, enum time_base base)
{
    json_t *objects = json_array();
    for (int i = 0; i < event->object_count; i++)
        json_push(&objects, json_integer(event->objects[i]));
    json_t *json = json_object();
    json_put(&json, "id", json_integer(event->id));
    json_put(&json, "camera", json_text(event->camera));
    json_put(&json, "type", json_string(event_type_names[event->type]));
    json_put(&json, "rule", json_text(event->rule));
    json_put(&json, "start_time", time_json(event->start_time));
    json_put(&json, "end_time", event->open ? json_null() : time_json(event->end_time));
    json_put(&json, "objects", objects);
    json_put(&json, "classes", classes_json(event->classes));
    json_put(&json, "box", box_json(event->box));
    json_put(&json, "detail", detail_json(event));
    if (base == TIME_UNIX) {
        json_put(&json, "started_at", calendar_json(event->start_time));
        json_put(&json, "ended_at", event->open ? json_null() : calendar_json(event->end_time));
        json_put(&json, "has_snapshot", json_boolean(event->has_snapshot));
        json_put(&json, "has_clip", json_boolean(event->has_clip));
        json_put(&json, "incident", id_json(event->incident));
        json_put(&json, "moment", moment_json(event_moment(event)));
    }
    return json;
}
