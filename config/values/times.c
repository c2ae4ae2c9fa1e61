/* Moments in time; declared in values.h. */
#include "base/text.h"
#include "config/values/values.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

/* The end of the year 9999. A Unix time in milliseconds lies beyond it, and is refused. */
static const double last_time_s = 253402300799;

static bool scan_one_of(const char **cursor, const char *characters)
{
    if (!**cursor || !strchr(characters, **cursor))
        return false;
    ++*cursor;
    return true;
}

/* Two digits up to `high`, after one of `separators`. */
static bool scan_field(const char **cursor, const char *separators, int high, int *out)
{
    return scan_one_of(cursor, separators) && scan_digits(cursor, 2, 2, out) && *out <= high;
}

static bool scan_date(const char **cursor, double *out_s)
{
    int year, month, day;
    if (!scan_digits(cursor, 4, 4, &year) || !scan_field(cursor, "-", 12, &month) ||
        !scan_field(cursor, "-", 31, &day))
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *out_s = timegm(&date);
    /* timegm() turns 30 February into a day in March. */
    return date.tm_mon == month - 1 && date.tm_mday == day;
}

static bool scan_time_of_day(const char **cursor, double *out_s)
{
    int hour, minute, second = 0;
    if (!scan_field(cursor, "Tt ", 23, &hour) || !scan_field(cursor, ":", 59, &minute) ||
        (**cursor == ':' && !scan_field(cursor, ":", 60, &second)))
        return false;
    *out_s = hour * 3600 + minute * 60 + second;
    if (scan_one_of(cursor, "."))
        for (double weight = 0.1; isdigit((unsigned char)**cursor); ++*cursor) {
            *out_s += weight * (**cursor - '0');
            weight /= 10;
        }
    return true;
}

static bool scan_offset(const char **cursor, int *out_s)
{
    int sign = **cursor == '-' ? -1 : 1, hours = 0, minutes = 0;
    if (!scan_one_of(cursor, "Zz")) {
        if (!scan_field(cursor, "+- ", 23, &hours))
            return false;
        scan_one_of(cursor, ":");
        if (!scan_digits(cursor, 2, 2, &minutes) || minutes > 59)
            return false;
    }
    *out_s = sign * (hours * 3600 + minutes * 60);
    return true;
}

bool parse_time(const char *text, double now_s, double *out_s, struct error *error)
{
    if (parse_number(text, 0, last_time_s, out_s, NULL))
        return true;
    const char *cursor = skip_blanks(text);
    double ago_s = 0, date_s, time_s;
    int offset_s;
    if (span_is(span_trim(span_of(text)), "now") ||
        (*cursor == '-' && parse_duration(cursor + 1, &ago_s, NULL) && ago_s <= last_time_s)) {
        *out_s = now_s - ago_s;
        return true;
    }
    if (scan_date(&cursor, &date_s) && scan_time_of_day(&cursor, &time_s) &&
        scan_offset(&cursor, &offset_s) && at_end(cursor)) {
        *out_s = date_s + time_s - offset_s;
        return true;
    }
    return error_set(error, ERROR_INVALID,
                     "expected Unix seconds, a time ago such as -2h, or an RFC 3339 time with its "
                     "zone, such as 2027-01-31T18:30:00Z or 2027-01-31T19:30:00+01:00");
}
