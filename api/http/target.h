/* A request's path and query string. libmicrohttpd decodes before it splits, which lets %2F and
 * %00 change a path's meaning, so the server parses the raw text here. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
    TARGET_MAX_BYTES = 2048,
    TARGET_MAX_PARTS = 8,
    TARGET_MAX_PARAMETERS = 24,
};

/* Points into itself, so it is not copied. */
struct request_target {
    int part_count, parameter_count;
    const char *parts[TARGET_MAX_PARTS];
    struct {
        const char *name, *value;
    } parameters[TARGET_MAX_PARAMETERS];
    char text[TARGET_MAX_BYTES + 1];
};

/* Refuses bad escapes, control characters and a parameter that is given twice. */
bool target_parse(const char *raw, struct request_target *target, struct error *error);

/* NULL when the parameter is missing or empty. */
const char *target_value(const struct request_target *target, const char *name);

/* Each leaves `*out` as it is when the parameter has no value, and names it in a failure. */
bool target_integer(const struct request_target *target, const char *name, int64_t low,
                    int64_t high, int64_t *out, struct error *error);
/* `since` and `until`, in that order. With a `time_zone`, they may be on its clock. */
bool target_span(const struct request_target *target, double now_s, double *since, double *until,
                 struct error *error);
/* A camera's or a rule's name. */
bool target_name(const struct request_target *target, const char *name, const char **out,
                 struct error *error);
/* A comma-separated list; bit i stands for choices[i]. */
bool target_choices(const struct request_target *target, const char *name,
                    const char *const *choices, int count, unsigned *out, struct error *error);
