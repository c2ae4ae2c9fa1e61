#include "config/values/schedule.h"

#include "base/text.h"

#include <string.h>

enum {
    DAY_MINUTES = 24 * 60,
    WEEKDAYS = 0x1F,
    WEEKEND = 0x60,
    EVERY_DAY = WEEKDAYS | WEEKEND,
};

static const char *const day_names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};

static bool scan_dash(const char **cursor)
{
    return scan_literal(cursor, "-") || scan_literal(cursor, "–") || scan_literal(cursor, "to");
}

static bool scan_separators(const char **cursor)
{
    const char *start = *cursor;
    while (scan_literal(cursor, ",") || scan_literal(cursor, ";") || scan_literal(cursor, "and"))
        continue;
    return *cursor != start;
}

static bool malformed(struct error *error)
{
    return error_set(error, ERROR_INVALID,
                     "expected always, or days and hours such as mon-fri 18:00-07:00; sat sun");
}

/* A day's name, or two or more of its first letters; -1 for any other word. */
static int day_number(struct span word)
{
    for (int day = 0; day < 7 && span_length(word) >= 2; day++)
        if (strncasecmp(word.start, day_names[day], span_length(word)) == 0)
            return day;
    return -1;
}

/* One day, a range of days or a word for several; 0 when there is none. */
static unsigned scan_days(const char **cursor)
{
    const char *at = *cursor;
    struct span word = scan_letters(&at);
    unsigned days = 0;
    int day = day_number(word);
    if (day >= 0) {
        int last = scan_dash(&at) ? day_number(scan_letters(&at)) : day;
        if (last < 0)
            return 0;
        for (days = 1U << last; day != last; day = (day + 1) % 7)
            days |= 1U << day;
    } else if (span_is(word, "daily")) {
        days = EVERY_DAY;
    } else if (span_is(word, "weekdays")) {
        days = WEEKDAYS;
    } else if (span_is(word, "weekends") || span_is(word, "weekend")) {
        days = WEEKEND;
    }
    if (days)
        *cursor = at;
    return days;
}

/* "18:30" or "6:30pm". A bare hour is refused: "9-5" would be read as twenty hours. */
static bool scan_clock(const char **cursor, uint16_t *out_minute, bool *twelve_hour)
{
    int hour, minute = 0;
    *cursor = skip_blanks(*cursor);
    if (!scan_digits(cursor, 1, 2, &hour))
        return false;
    bool has_minutes = scan_literal(cursor, ":");
    if (has_minutes && (!scan_digits(cursor, 2, 2, &minute) || minute > 59))
        return false;
    bool afternoon = scan_literal(cursor, "pm");
    *twelve_hour = afternoon || scan_literal(cursor, "am");
    if (*twelve_hour ? hour < 1 || hour > 12 : !has_minutes)
        return false;
    if (*twelve_hour)
        hour = hour % 12 + (afternoon ? 12 : 0);
    *out_minute = hour * 60 + minute;
    return *out_minute <= DAY_MINUTES;
}

static bool scan_hours(const char **cursor, struct schedule_span *span)
{
    bool start_style, end_style;
    if (!scan_clock(cursor, &span->start_minute, &start_style) || !scan_dash(cursor) ||
        !scan_clock(cursor, &span->end_minute, &end_style) || start_style != end_style)
        return false;
    span->start_minute %= DAY_MINUTES;
    if (span->end_minute == 0)
        span->end_minute = DAY_MINUTES;
    return span->start_minute != span->end_minute;
}

bool schedule_parse(const char *text, struct schedule *out, struct error *error)
{
    struct schedule schedule = {0};
    if (span_is(span_trim(span_of(text)), "always")) {
        *out = schedule;
        return true;
    }
    unsigned days = EVERY_DAY;
    do {
        unsigned listed = 0;
        bool closed = false; /* "sat; mon 08:00-18:00" gives Saturday no hours */
        for (unsigned more; !closed && (more = scan_days(&text));) {
            listed |= more;
            closed = scan_literal(&text, ";");
            scan_separators(&text);
        }
        /* Hours without days continue the days before them. */
        days = listed ? listed : days;
        struct schedule_span span = {days, 0, DAY_MINUTES};
        bool whole_days = closed || (listed && at_end(text));
        if (!whole_days && !scan_hours(&text, &span))
            return malformed(error);
        if (schedule.count == SCHEDULE_MAX_SPANS)
            return error_set(error, ERROR_TOO_LARGE, "expected at most %d spans of time",
                             SCHEDULE_MAX_SPANS);
        schedule.spans[schedule.count++] = span;
        /* In "08:00-18:00 mon-fri" the days must not become a second span. */
        if (!whole_days && !at_end(text) && !scan_separators(&text))
            return malformed(error);
    } while (!at_end(text));
    *out = schedule;
    return true;
}

static void format_days(unsigned days, char *text, size_t size)
{
    for (int day = 0; day < 7; day++) {
        if (!(days >> day & 1))
            continue;
        int first = day;
        while (days >> (day + 1) & 1)
            day++;
        av_strlcatf(text, size, "%.3s", day_names[first]);
        if (day > first)
            av_strlcatf(text, size, "-%.3s", day_names[day]);
        av_strlcatf(text, size, " ");
    }
}

void schedule_format(const struct schedule *schedule, char *text, size_t size)
{
    text[0] = '\0';
    if (schedule->count == 0)
        av_strlcatf(text, size, "always");
    for (int i = 0; i < schedule->count; i++) {
        struct schedule_span span = schedule->spans[i];
        format_days(span.days, text, size);
        av_strlcatf(text, size, "%02d:%02d-%02d:%02d%s", span.start_minute / 60,
                    span.start_minute % 60, span.end_minute / 60, span.end_minute % 60,
                    i + 1 < schedule->count ? ", " : "");
    }
}

bool schedule_holds(const struct schedule *schedule, const struct tm *local)
{
    int today = (local->tm_wday + 6) % 7, yesterday = (today + 6) % 7;
    int minute = local->tm_hour * 60 + local->tm_min;
    for (int i = 0; i < schedule->count; i++) {
        struct schedule_span span = schedule->spans[i];
        bool overnight = span.end_minute < span.start_minute;
        if ((span.days >> today & 1) && minute >= span.start_minute &&
            (overnight || minute < span.end_minute))
            return true;
        if (overnight && (span.days >> yesterday & 1) && minute < span.end_minute)
            return true;
    }
    return schedule->count == 0;
}
