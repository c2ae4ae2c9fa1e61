/* Clock time in a named zone, from the system's tzdata. Any thread. Times are Unix seconds. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    LOCAL_TIME_SIZE = 48
};

struct time_zone;

/* "Europe/Berlin", or NULL for this machine's. Closing takes NULL. */
struct time_zone *time_zone_open(const char *name, struct error *error);
void time_zone_close(struct time_zone *zone);
const char *time_zone_name(struct time_zone *zone);

/* RFC 3339 with the zone's offset, and with milliseconds unless they are 0. */
void time_zone_format(struct time_zone *zone, double time, char out[LOCAL_TIME_SIZE]);

/* As parse_time(), and also a date, or a date and a time of day, on this zone's clock. */
bool time_zone_parse(struct time_zone *zone, const char *text, double now_s, double *out,
                     struct error *error);

/* A length that divides a day, a day, a week, or the special value for a month. */
enum {
    STEP_DAY_S = 86400,
    STEP_WEEK_S = 7 * STEP_DAY_S,
    STEP_MONTH = -1,
};

bool time_step_parse(const char *text, int *out_s, struct error *error);

/* The first time after `time` at which the clock begins a step. Days begin at midnight and weeks on
 * Monday, so they are longer or shorter when the clock changes. An hour that repeats is two. */
double time_zone_next_step(struct time_zone *zone, double time, int step_s);
