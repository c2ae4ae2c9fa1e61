/* Values as people type them. Blanks around the text and letter case do not matter. A failure is
 * ERROR_INVALID and says what is expected; it never repeats the text, which may be a secret. */
#pragma once

#include "base/error.h"
#include "base/geometry.h"

#include <stdint.h>

/* Finite and decimal, from `low` to `high`. */
bool parse_number(const char *text, double low, double high, double *out, struct error *error);
bool parse_integer(const char *text, int64_t low, int64_t high, int64_t *out, struct error *error);

/* on, yes, true, 1; off, no, false, 0. */
bool parse_switch(const char *text, bool *out, struct error *error);

/* The index of `text` in `choices`, whose NULL entries are skipped. '-' and ' ' read as '_'. */
bool parse_choice(const char *text, const char *const *choices, int count, int *out,
                  struct error *error);

/* "person, vehicle": a bit for each of the `choices` named. Commas, semicolons or blanks part them.
 * "any", "all" and the word `all` give 0, the set that leaves nothing out. */
bool parse_set(const char *text, const char *const *choices, int count, const char *all,
               unsigned *out, struct error *error);

static inline bool set_has(unsigned set, int index)
{
    return !set || set >> index & 1;
}

/* "30s", "2 min", "1h30m", "7 days"; never negative. A bare number is seconds. */
bool parse_duration(const char *text, double *out_s, struct error *error);
/* Takes one with its unit off the front of a longer text. */
bool scan_duration(const char **cursor, double *out_s);

/* "20GB", "512 MiB", "1.5T". Needs a unit; kB is 1,000 bytes and KiB 1,024. */
bool parse_size(const char *text, int64_t *out_bytes, struct error *error);

/* "12 cm", "0.12m", "40 ft"; never negative. A bare number is metres. */
bool parse_length(const char *text, double *out_m, struct error *error);

/* "16:9", "16/9", "1920x1080" or "1.78"; more than 0. */
bool parse_ratio(const char *text, double *out, struct error *error);

/* "0.02" or "2%"; from 0 to 1. */
bool parse_share(const char *text, double *out, struct error *error);

/* Unix seconds, RFC 3339, "now", or a duration before `now_s` such as "-2h". A blank may stand
 * for the '+' of an offset, as it does when a query string was not encoded. */
bool parse_time(const char *text, double now_s, double *out_s, struct error *error);

/* "x,y x,y ...", each from 0 to 1. Too many points are ERROR_TOO_LARGE. */
bool parse_points(const char *text, struct polygon *out, struct error *error);

/* "x,y,width,height", inside the picture and not empty. */
bool parse_box(const char *text, struct box *out, struct error *error);
