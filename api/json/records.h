/* Tracks and events as the documents that HTTP, MQTT, webhooks and `vigil analyze` share.
 * Each function returns a new reference, or NULL without memory. To get text:
 * json_print(event_json(&event, TIME_UNIX)). */
#pragma once

#include "api/json/values.h"
#include "base/records.h"

enum time_base {
    TIME_UNIX,
    TIME_FILE, /* from the start of a file: no calendar times and no stored evidence */
};

json_t *tracks_json(const struct tracks *tracks);
json_t *event_json(const struct event *event, enum time_base base);

/* Seconds, to the millisecond. */
json_t *time_json(double time);
/* RFC 3339 in UTC. */
json_t *calendar_json(double time);
/* null for 0. */
json_t *id_json(int64_t id);
json_t *moment_json(struct moment moment);
json_t *point_json(struct point point);
json_t *box_json(struct box box);
/* [[x, y], ...] */
json_t *points_json(const struct point *points, int count);
/* A list of config/values/lists.h, as an array. */
json_t *list_json(const char *list);
json_t *classes_json(unsigned classes);
