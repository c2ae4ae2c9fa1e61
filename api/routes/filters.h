/* The parameters that the routes of the history share. */
#pragma once

#include "api/http/request.h"

enum {
    HOUR_S = 3600,
    DAY_S = 24 * HOUR_S,
    WEEK_S = 7 * DAY_S,
    DEFAULT_PAGE = 100,
    MAX_PAGE = 1000,
    MAX_COUNT_BUCKETS = 10080, /* a week of minutes */
};

/* `since` and `until`: up to now and `length_s` long, unless the request says otherwise. */
bool parse_period(const struct request *request, double length_s, double *since, double *until,
                  struct error *error);

/* The same, with the camera of the path. */
bool parse_camera_period(const struct request *request, double length_s, struct camera_period *out,
                         struct error *error);

/* Fills `error` and returns false. */
bool refuse_bucket_count(struct error *error);

/* `rule`, `type` and `class`. */
bool parse_event_subject(const struct request_target *target, struct event_query *query,
                         struct error *error);

/* Those, and the cameras, the period, the region and the page. */
bool parse_event_query(const struct request *request, struct event_query *out, struct error *error);

/* Those, and `verdict` and `locked`. */
bool parse_incident_query(const struct request *request, struct incident_query *out,
                          struct error *error);
