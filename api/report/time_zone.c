/* "Clock" times here count seconds as if the zone's clock showed UTC. */
#include "api/report/time_zone.h"

#include "base/text.h"
#include "config/values/values.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* GLib would also take any file's path, and read UTC+2 as POSIX does: two hours west. */
static bool is_zone_name(const char *name)
{
    bool has_region = strchr(name, '/');
    for (const char *at = name; *at; at++)
        if (!g_ascii_isalpha(*at) && !(has_region && strchr("/_+-0123456789", *at)))
            return false;
    return g_ascii_isupper(name[0]);
}

struct time_zone *time_zone_open(const char *name, struct error *error)
{
    GTimeZone *zone = NULL;
    if (!name)
        zone = g_time_zone_new_local();
    else if (is_zone_name(name))
        zone = g_time_zone_new_identifier(name);
    if (!zone)
        error_set(error, ERROR_INVALID,
                  "time_zone: expected a name from this machine's tzdata, such as Europe/Berlin or "
                  "UTC");
    return (struct time_zone *)zone;
}

void time_zone_close(struct time_zone *zone)
{
    if (zone)
        g_time_zone_unref((GTimeZone *)zone);
}

const char *time_zone_name(struct time_zone *zone)
{
    return g_time_zone_get_identifier((GTimeZone *)zone);
}

static int offset_at(struct time_zone *zone, double time)
{
    GTimeZone *rules = (GTimeZone *)zone;
    return g_time_zone_get_offset(
        rules, g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, (gint64)floor(time)));
}

/* With printf(), the times would be a third of the cost of a CSV of events. */
static char *put_field(char *out, char separator, int value, int digits)
{
    out[0] = separator;
    for (int i = digits; i > 0; i--, value /= 10)
        out[i] = (char)('0' + value % 10);
    return out + 1 + digits;
}

void time_zone_format(struct time_zone *zone, double time, char out[LOCAL_TIME_SIZE])
{
    double total_ms = round(time * 1000), whole_s = floor(total_ms / 1000);
    int offset_s = offset_at(zone, whole_s), milliseconds = (int)(total_ms - whole_s * 1000);
    struct tm fields = {0};
    gmtime_r(&(time_t){(time_t)whole_s + offset_s}, &fields);
    out += strftime(out, LOCAL_TIME_SIZE, "%Y", &fields);
    out = put_field(out, '-', fields.tm_mon + 1, 2);
    out = put_field(out, '-', fields.tm_mday, 2);
    out = put_field(out, 'T', fields.tm_hour, 2);
    out = put_field(out, ':', fields.tm_min, 2);
    out = put_field(out, ':', fields.tm_sec, 2);
    if (milliseconds)
        out = put_field(out, '.', milliseconds, 3);
    out = put_field(out, offset_s < 0 ? '-' : '+', abs(offset_s) / 3600, 2);
    *put_field(out, ':', abs(offset_s) / 60 % 60, 2) = '\0';
}

/* When the clock first gets to `clock_s`, or jumps past it, coming from `earlier_offset_s`. */
static double time_of_clock(struct time_zone *zone, double clock_s, int earlier_offset_s)
{
    double unchanged = clock_s - earlier_offset_s;
    int offset_s = offset_at(zone, unchanged);
    return offset_at(zone, clock_s - offset_s) == offset_s ? clock_s - offset_s : unchanged;
}

bool time_zone_parse(struct time_zone *zone, const char *text, double now_s, double *out,
                     struct error *error)
{
    if (parse_time(text, now_s, out, NULL))
        return true;
    char in_utc[64];
    double clock_s;
    int length = snprintf(in_utc, sizeof in_utc, "%s%s", text, strchr(text, ':') ? "Z" : "T00:00Z");
    if (length >= (int)sizeof in_utc || !parse_time(in_utc, now_s, &clock_s, NULL))
        return error_set(error, ERROR_INVALID,
                         "expected a date such as 2027-01-31, a time such as 2027-01-31T18:30 with "
                         "or without its offset, a time ago such as -7d, or Unix seconds");
    *out = time_of_clock(zone, clock_s, offset_at(zone, clock_s - STEP_DAY_S));
    return true;
}

bool time_step_parse(const char *text, int *out_s, struct error *error)
{
    static const char *const months[] = {"month", "1month", "1_month", "1mo"};
    double step_s = STEP_MONTH;
    if (!parse_choice(text, months, COUNT_OF(months), &(int){0}, NULL) &&
        !(parse_duration(text, &step_s, NULL) && step_s >= 1 && step_s == floor(step_s) &&
          (step_s == STEP_WEEK_S || fmod(STEP_DAY_S, step_s) == 0)))
        return error_set(error, ERROR_INVALID,
                         "expected a length that divides a day, such as 15min or 1h; or 1d, 1w or "
                         "1month");
    *out_s = (int)step_s;
    return true;
}

static double next_clock_step(double clock_s, int step_s)
{
    if (step_s == STEP_MONTH) {
        struct tm now = {0};
        gmtime_r(&(time_t){(time_t)floor(clock_s)}, &now);
        return (double)timegm(
            &(struct tm){.tm_year = now.tm_year, .tm_mon = now.tm_mon + 1, .tm_mday = 1});
    }
    const double first_monday_s = 4 * STEP_DAY_S;
    return (floor((clock_s - first_monday_s) / step_s) + 1) * step_s + first_monday_s;
}

double time_zone_next_step(struct time_zone *zone, double time, int step_s)
{
    int offset_s = offset_at(zone, time);
    double clock_s = next_clock_step(time + offset_s, step_s), unchanged = clock_s - offset_s;
    bool moved_by_whole_steps = step_s > 0 && (offset_at(zone, unchanged) - offset_s) % step_s == 0;
    return moved_by_whole_steps ? unchanged : time_of_clock(zone, clock_s, offset_s);
}
