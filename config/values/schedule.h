/* Weekly schedules, such as "mon-fri 18:00-07:00; sat sun" or "sunset-sunrise". */
#pragma once

#include "config/values/sun.h"

#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum {
    SCHEDULE_MAX_SPANS = 16
};

enum schedule_origin {
    FROM_MIDNIGHT,
    FROM_SUNRISE,
    FROM_SUNSET,
};

struct schedule_time {
    int16_t origin; /* an enum schedule_origin, in a size that leaves no padding */
    int16_t minutes;
};

struct schedule_span {
    uint16_t days;                   /* bit 0 is Monday: the days on which the span starts */
    struct schedule_time start, end; /* an end before the start is on the next day */
};

/* With no spans it always holds. */
struct schedule {
    int count;
    struct schedule_span spans[SCHEDULE_MAX_SPANS];
};

bool schedule_parse(const char *text, struct schedule *out, struct error *error);

/* Writes text that schedule_parse() reads back to the same value. */
void schedule_format(const struct schedule *schedule, char *text, size_t size);

/* Whether it names sunrise or sunset, and so needs a location. */
bool schedule_follows_sun(const struct schedule *schedule);

/* `local` comes from localtime_r(). */
bool schedule_holds(const struct schedule *schedule, const struct tm *local,
                    const struct location *location);
