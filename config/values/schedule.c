#include "config/values/schedule.h"

#include "base/text.h"
#include "config/values/values.h"

#include <math.h>
#include <string.h>

enum {
    DAY_MINUTES = 24 * 60,
    MAX_SHIFT_MINUTES = 6 * 60,
    WEEKDAYS = 0x1F,
    WEEKEND = 0x60,
    EVERY_DAY = WEEKDAYS | WEEKEND,
};

static const char *const day_names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
static const char *const sun_names[] = {[FROM_SUNRISE] = "sunrise", [FROM_SUNSET] = "sunset"};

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
                     "expected always, or days and hours such as mon-fri 18:00-07:00; sat sun, or "
                     "sunset+30min to sunrise");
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
static bool scan_clock(const char **cursor, int16_t *out_minute, bool *twelve_hour)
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

/* "+30min" or "-1h30m". In "sunset-23:00" and "sunset-11pm" there is none. */
static int16_t scan_shift(const char **cursor)
{
    const char *at = *cursor;
    int sign = scan_literal(&at, "+") ? 1 : scan_literal(&at, "-") ? -1 : 0;
    double shift_s;
    if (!sign || !scan_duration(&at, &shift_s) || shift_s > MAX_SHIFT_MINUTES * 60)
        return 0;
    *cursor = at;
    return sign * lround(shift_s / 60);
}

static bool scan_time(const char **cursor, struct schedule_time *out, bool *twelve_hour)
{
    for (int origin = FROM_SUNRISE; origin <= FROM_SUNSET; origin++) {
        if (scan_literal(cursor, sun_names[origin])) {
            *out = (struct schedule_time){origin, scan_shift(cursor)};
            return true;
        }
    }
    return scan_clock(cursor, &out->minutes, twelve_hour);
}

static bool scan_hours(const char **cursor, struct schedule_span *span)
{
    struct schedule_time *start = &span->start, *end = &span->end;
    bool start_style = false, end_style = false;
    if (!scan_time(cursor, start, &start_style) || !scan_dash(cursor) ||
        !scan_time(cursor, end, &end_style))
        return false;
    start->minutes %= DAY_MINUTES;
    if (end->origin == FROM_MIDNIGHT && end->minutes == 0)
        end->minutes = DAY_MINUTES;
    return start->origin != end->origin ||
           (start_style == end_style && start->minutes != end->minutes);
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
        struct schedule_span span = {days, .end.minutes = DAY_MINUTES};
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

static void format_time(struct schedule_time time, char *text, size_t size)
{
    if (time.origin == FROM_MIDNIGHT)
        av_strlcatf(text, size, "%02d:%02d", time.minutes / 60, time.minutes % 60);
    else if (time.minutes)
        av_strlcatf(text, size, "%s%+dmin", sun_names[time.origin], time.minutes);
    else
        av_strlcatf(text, size, "%s", sun_names[time.origin]);
}

void schedule_format(const struct schedule *schedule, char *text, size_t size)
{
    text[0] = '\0';
    if (schedule->count == 0)
        av_strlcatf(text, size, "always");
    for (int i = 0; i < schedule->count; i++) {
        struct schedule_span span = schedule->spans[i];
        format_days(span.days, text, size);
        format_time(span.start, text, size);
        av_strlcatf(text, size, "-");
        format_time(span.end, text, size);
        av_strlcatf(text, size, "%s", i + 1 < schedule->count ? ", " : "");
    }
}

bool schedule_follows_sun(const struct schedule *schedule)
{
    for (int i = 0; i < schedule->count; i++)
        if (schedule->spans[i].start.origin != FROM_MIDNIGHT ||
            schedule->spans[i].end.origin != FROM_MIDNIGHT)
            return true;
    return false;
}

/* Decided by the words and not by the season: in a summer in which the sun sets at 22:00,
 * "sunset-21:00" is empty, and not 23 hours long. */
static bool ends_next_day(struct schedule_span span)
{
    static const int earliest[] = {[FROM_SUNRISE] = 3 * 60, [FROM_SUNSET] = 12 * 60};
    static const int latest[] = {[FROM_SUNRISE] = 12 * 60, [FROM_SUNSET] = DAY_MINUTES};
    if (span.start.origin == span.end.origin)
        return span.end.minutes < span.start.minutes;
    return (span.end.origin == FROM_MIDNIGHT ? span.end.minutes : latest[span.end.origin]) <=
           (span.start.origin == FROM_MIDNIGHT ? span.start.minutes : earliest[span.start.origin]);
}

/* Whether `time` has come on the day that is `day` days after today. */
static bool has_come(struct schedule_time time, int day, const struct tm *local,
                     const struct location *location)
{
    int since_midnight_s = (local->tm_hour * 60 + local->tm_min - day * DAY_MINUTES) * 60;
    if (time.origin == FROM_MIDNIGHT)
        return since_midnight_s >= time.minutes * 60;
    struct tm fields = *local;
    double now = timegm(&fields) - local->tm_gmtoff;
    double noon = now - local->tm_sec - since_midnight_s + 12 * 3600;
    struct daylight daylight = daylight_at(location, noon);
    return now >=
           (time.origin == FROM_SUNRISE ? daylight.sunrise : daylight.sunset) + time.minutes * 60;
}

bool schedule_holds(const struct schedule *schedule, const struct tm *local,
                    const struct location *location)
{
    int today = (local->tm_wday + 6) % 7;
    for (int i = 0; i < schedule->count; i++) {
        struct schedule_span span = schedule->spans[i];
        /* Far north, or with the clock on UTC, a day's sun may rise or set on another date. */
        for (int day = -2; day <= 1; day++)
            if ((span.days >> (today + day + 7) % 7 & 1) &&
                has_come(span.start, day, local, location) &&
                !has_come(span.end, day + ends_next_day(span), local, location))
                return true;
    }
    return schedule->count == 0;
}
