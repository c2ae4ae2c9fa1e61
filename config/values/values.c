#include "config/values/values.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *spellings; /* each followed by a space */
    double factor;
};

static const struct unit time_units[] = {
    {"ms msec millisecond milliseconds ", 1e-3},
    {"s sec secs second seconds ", 1},
    {"m min mins minute minutes ", 60},
    {"h hr hrs hour hours ", 3600},
    {"d day days ", 86400},
    {"w wk week weeks ", 7 * 86400},
    {"y yr year years ", 365 * 86400},
    {0},
};

static const struct unit size_units[] = {
    {"b byte bytes ", 1},
    {"k kb kilobyte kilobytes ", 1e3},
    {"m mb megabyte megabytes ", 1e6},
    {"g gb gigabyte gigabytes ", 1e9},
    {"t tb terabyte terabytes ", 1e12},
    {"ki kib ", 0x1p10},
    {"mi mib ", 0x1p20},
    {"gi gib ", 0x1p30},
    {"ti tib ", 0x1p40},
    {0},
};

static const struct unit length_units[] = {
    {"mm ", 1e-3},
    {"cm ", 1e-2},
    {"m metre metres meter meters ", 1},
    {"in inch inches ", 0.0254},
    {"ft foot feet ", 0.3048},
    {0},
};

/* A number that is not negative, and its unit. Gives the product, and returns the unit's factor
 * or 0. */
static double scan_quantity(const char **cursor, const struct unit *units, double *out)
{
    if (!scan_number(cursor, out) || *out < 0 || *out > 1e18)
        return 0;
    struct span word = scan_letters(cursor);
    size_t length = span_length(word);
    for (; units->spellings; units++) {
        for (const char *at = units->spellings; *at; at = strchr(at, ' ') + 1) {
            if (strncasecmp(at, word.start, length) == 0 && at[length] == ' ') {
                *out *= units->factor;
                return units->factor;
            }
        }
    }
    return 0;
}

bool parse_number(const char *text, double low, double high, double *out, struct error *error)
{
    double value;
    if (!scan_number(&text, &value) || !at_end(text) || value < low || value > high)
        return error_set(error, ERROR_INVALID, "expected a number from %g to %g%s", low, high,
                         comma_hint(text));
    *out = value;
    return true;
}

bool parse_integer(const char *text, int64_t low, int64_t high, int64_t *out, struct error *error)
{
    char *end;
    text = skip_blanks(text);
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (errno || end == text || !at_end(end) || value < low || value > high)
        return error_set(error, ERROR_INVALID,
                         "expected a whole number from %" PRId64 " to %" PRId64, low, high);
    *out = value;
    return true;
}

bool parse_switch(const char *text, bool *out, struct error *error)
{
    static const char *const words[] = {"off",   "on",   "no",       "yes",     "0", "1",
                                        "false", "true", "disabled", "enabled", "n", "y"};
    int index;
    if (!parse_choice(text, words, COUNT_OF(words), &index, NULL))
        return error_set(error, ERROR_INVALID, "expected on or off (also yes, no, true, false)");
    *out = index % 2;
    return true;
}

bool parse_choice(const char *text, const char *const *choices, int count, int *out,
                  struct error *error)
{
    struct span word = span_trim(span_of(text));
    for (int i = 0; i < count; i++) {
        if (choices[i] && span_is(word, choices[i])) {
            *out = i;
            return true;
        }
    }
    char list[sizeof error->message] = "";
    text_append_choices(list, sizeof list, choices, count);
    error_set(error, ERROR_INVALID, "expected %s", list);
    return false;
}

/* By its length, since a blank may be within a choice, as in "object left", or between two. */
static bool scan_choice(const char **cursor, const char *choice)
{
    const char *start = skip_blanks(*cursor), *end = start + strnlen(start, strlen(choice));
    if (!span_is((struct span){start, end}, choice) || isalpha((unsigned char)*end))
        return false;
    *cursor = end;
    return true;
}

bool parse_set(const char *text, const char *const *choices, int count, const char *all,
               unsigned *out, struct error *error)
{
    struct span whole = span_trim(span_of(text));
    bool any = span_is(whole, all) || span_is(whole, "any") || span_is(whole, "all"), known = true;
    unsigned set = 0;
    while (!any && known && !at_end(text)) {
        int index = 0;
        while (index < count && !(choices[index] && scan_choice(&text, choices[index])))
            index++;
        known = index < count;
        set |= 1U << index;
        if (!scan_literal(&text, ","))
            scan_literal(&text, ";");
    }
    if (any || (known && set)) {
        *out = set;
        return true;
    }
    char list[sizeof error->message] = "";
    text_append_choices(list, sizeof list, choices, count);
    return error_set(error, ERROR_INVALID, "expected %s, or a list of %s", all, list);
}

bool scan_duration(const char **cursor, double *out_s)
{
    double previous = INFINITY, part_s, factor;
    *out_s = 0;
    for (const char *at = *cursor;
         (factor = scan_quantity(&at, time_units, &part_s)) > 0 && factor < previous;
         *cursor = at) {
        *out_s += part_s;
        previous = factor;
    }
    return isfinite(previous);
}

bool parse_duration(const char *text, double *out_s, struct error *error)
{
    if (parse_number(text, 0, 1e18, out_s, NULL))
        return true;
    const char *cursor = text;
    double total_s;
    if (!scan_duration(&cursor, &total_s) || !at_end(cursor))
        return error_set(error, ERROR_INVALID,
                         "expected a duration such as 30s, 2 min, 1h30m or 7d%s", comma_hint(text));
    *out_s = total_s;
    return true;
}

bool parse_size(const char *text, int64_t *out_bytes, struct error *error)
{
    const char *cursor = text;
    double bytes;
    if (scan_quantity(&cursor, size_units, &bytes) == 0 || !at_end(cursor) || bytes > 1e18)
        return error_set(error, ERROR_INVALID,
                         "expected a size with its unit, such as 500MB, 20GB or 1.5 TiB%s",
                         comma_hint(text));
    *out_bytes = llround(bytes);
    return true;
}

bool parse_length(const char *text, double *out_m, struct error *error)
{
    if (parse_number(text, 0, 1e18, out_m, NULL))
        return true;
    const char *cursor = text;
    double metres;
    if (scan_quantity(&cursor, length_units, &metres) == 0 || !at_end(cursor))
        return error_set(error, ERROR_INVALID, "expected a length such as 5m or 12 cm%s",
                         comma_hint(text));
    *out_m = metres;
    return true;
}

bool parse_ratio(const char *text, double *out, struct error *error)
{
    double above = 0, below = 1;
    if (scan_number(&text, &above) &&
        (scan_literal(&text, ":") || scan_literal(&text, "/") || scan_literal(&text, "x") ||
         scan_literal(&text, "×")) &&
        !scan_number(&text, &below))
        below = 0;
    if (!at_end(text) || above <= 0 || below <= 0)
        return error_set(error, ERROR_INVALID, "expected a ratio such as 16:9%s", comma_hint(text));
    *out = above / below;
    return true;
}

bool parse_share(const char *text, double *out, struct error *error)
{
    double value = -1;
    if (scan_number(&text, &value) && scan_literal(&text, "%"))
        value /= 100;
    if (!at_end(text) || value < 0 || value > 1)
        return error_set(error, ERROR_INVALID,
                         "expected a share of the picture from 0 to 1, or a percentage such as "
                         "2%%%s",
                         comma_hint(text));
    *out = value;
    return true;
}

/* Brackets and separators between points carry no meaning, so "(x, y), (x, y)" reads too. */
static const char *skip_between_points(const char *text)
{
    for (;; text++) {
        text = skip_blanks(text);
        if (!*text || !strchr("()[],;", *text))
            return text;
    }
}

bool parse_points(const char *text, struct polygon *out, struct error *error)
{
    struct polygon polygon = {0};
    for (text = skip_between_points(text); *text;) {
        double x, y;
        if (!scan_number(&text, &x) || !scan_literal(&text, ",") || !scan_number(&text, &y) ||
            (*text && skip_between_points(text) == text))
            return error_set(error, ERROR_INVALID,
                             "expected x,y pairs such as 0.1,0.5 0.6,0.5, but point %d is not one",
                             polygon.count + 1);
        if (x < 0 || x > 1 || y < 0 || y > 1)
            return error_set(error, ERROR_INVALID,
                             "point %d is outside the picture: x and y are fractions from 0 to 1, "
                             "not pixels",
                             polygon.count + 1);
        if (polygon.count == POLYGON_MAX_POINTS)
            return error_set(error, ERROR_TOO_LARGE, "expected at most %d points",
                             POLYGON_MAX_POINTS);
        polygon.points[polygon.count++] = (struct point){x, y};
        text = skip_between_points(text);
    }
    if (polygon.count == 0)
        return error_set(error, ERROR_INVALID, "expected x,y pairs such as 0.1,0.5 0.6,0.5");
    *out = polygon;
    return true;
}

bool parse_box(const char *text, struct box *out, struct error *error)
{
    /* A box dragged to the border, with each number rounded, may pass it by a little. */
    const double border = 1.001;
    double part[4] = {0};
    bool read = true;
    for (int i = 0; i < 4 && read; i++)
        read = (i == 0 || scan_literal(&text, ",")) && scan_number(&text, &part[i]) && part[i] >= 0;
    if (!read || !at_end(text) || part[2] < 1e-9 || part[3] < 1e-9 || part[0] + part[2] > border ||
        part[1] + part[3] > border)
        return error_set(error, ERROR_INVALID,
                         "expected x,y,width,height as fractions of the picture, such as "
                         "0.1,0.2,0.5,0.3, for a box that is inside it and not empty");
    *out = (struct box){part[0], part[1], part[2], part[3]};
    return true;
}
