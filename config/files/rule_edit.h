/* Rewrites one rule in a camera's file, for the HTTP routes. Any thread; calls block. */
#pragma once

#include "config/settings.h"

enum {
    RULE_ETAG_SIZE = 19, /* 16 hexadecimal digits in double quotes */
    RULE_MAX_VALUES = 20,
    RULE_VALUE_SIZE = 1024,
};

/* Depends on the rule's settings alone, so the running rule and its file give the same tag. */
void rule_etag(const struct rule *rule, char etag[RULE_ETAG_SIZE]);

enum rule_value_type {
    RULE_VALUE_NUMBER, /* seconds, metres, degrees or a share of the picture */
    RULE_VALUE_SWITCH,
    RULE_VALUE_TEXT,
};

struct rule_value {
    const char *key;
    enum rule_value_type type;
    double number; /* 0 or 1 for a switch */
    char text[RULE_VALUE_SIZE];
};

/* Lists every option of the rule but `points`, and returns how many. Each is accepted back as the
 * value of a rule_field, as its text or as its number. */
int rule_describe(const struct rule *rule, struct rule_value values[RULE_MAX_VALUES]);

struct rule_field {
    const char *key;
    const char *value; /* as in the file: "0.1,0.5 0.6,0.5 0.7,1", "30s"; NULL: the default */
};

struct rule_target {
    const char *path; /* the camera's file */
    enum rule_kind kind;
    const char *name;
    const char *new_name; /* for rule_file_put() of a rule that exists; NULL keeps its name */
    const char *if_match; /* the If-Match header, or NULL */
    bool only_if_new;     /* If-None-Match: * */
    /* camera_settings_measure_distance() of the running camera; a distance range needs it. */
    bool measures_distance;
    bool has_location; /* a schedule by the sun needs it */
};

/* Sets the fields in `rule` and checks the result, as rule_file_put() does, but without a file. */
bool rule_apply_fields(const struct rule_target *target, const struct rule_field *fields, int count,
                       struct rule *rule, struct error *error);

/* Failures of both: ERROR_INVALID for a bad name, key or value; ERROR_NOT_FOUND for a missing
 * rule; ERROR_STALE when a precondition fails; ERROR_TOO_LARGE for too many points or rules;
 * ERROR_CONFLICT when the name belongs to another rule, or the file is read-only or has a
 * mistake in a rule; ERROR_UNAVAILABLE for a full disk. The file is then unchanged. */

/* Sets the given fields and keeps the rule's other options. A new rule needs `points`. */
bool rule_file_put(const struct rule_target *target, const struct rule_field *fields, int count,
                   struct rule *out, bool *created, struct error *error);

bool rule_file_delete(const struct rule_target *target, struct error *error);
