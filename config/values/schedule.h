/* Weekly schedules, such as "mon-fri 18:00-07:00; sat sun". */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum {
    SCHEDULE_MAX_SPANS = 16
};

struct schedule_span {
    uint16_t days;                     /* bit 0 is Monday: the days on which the span starts */
    uint16_t start_minute, end_minute; /* an end before the start is on the next day */
};

/* With no spans it always holds. */
struct schedule {
    int count;
    struct schedule_span spans[SCHEDULE_MAX_SPANS];
};

bool schedule_parse(const char *text, struct schedule *out, struct error *error);

/* Writes text that schedule_parse() reads back to the same value. */
void schedule_format(const struct schedule *schedule, char *text, size_t size);

/* `local` comes from localtime_r(). */
bool schedule_holds(const struct schedule *schedule, const struct tm *local);
