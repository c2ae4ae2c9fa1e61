/* What the routes that take `time_zone` and `format` share. */
#pragma once

#include "api/http/request.h"
#include "api/report/time_zone.h"

struct report_format {
    bool csv;
    struct time_zone *zone;
    int camera_count;
    struct camera_status *cameras; /* for their names, in CSV */
};

/* Reads `format` and `time_zone`. Call report_close() either way. */
bool report_open(const struct request *request, struct report_format *out, struct error *error);
void report_close(struct report_format *report);

/* What people call it; its own name once it is gone. */
const char *report_camera_name(const struct report_format *report, const char *camera);

/* After the reply is set: has a browser save it as `name`.csv. */
void report_offer_file(struct request *request, const char *name);

/* In events_csv.c. Every event that matches, unless `limit` was given. Takes over the
 * report. */
bool reply_events_csv(struct request *request, struct report_format *report,
                      const struct event_query *query, struct error *error);
