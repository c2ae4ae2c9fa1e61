/* A rule in a request's body, as the text that its keys would have in a camera's file. */
#pragma once

#include "api/http/request.h"
#include "config/files/rule_edit.h"

/* Starts zeroed. The fields point into it, and into the JSON that they were read from. */
struct rule_body {
    int count;
    struct rule_field fields[RULE_MAX_VALUES + 1];
    char numbers[RULE_MAX_VALUES + 1][32];
    char points[POLYGON_MAX_POINTS * 32];
};

/* A `name` or a `kind` in it must be the target's, or its `new_name`. */
bool rule_body_parse(json_t *json, const struct rule_target *target, struct rule_body *out,
                     struct error *error);
