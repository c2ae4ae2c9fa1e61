#include "api/routes/rule_body.h"

#include <libavutil/avstring.h>
#include <stdio.h>
#include <string.h>

static bool add_field(struct rule_body *body, const char *key, const json_t *value,
                      struct error *error)
{
    if (body->count > RULE_MAX_VALUES)
        return error_set(error, ERROR_INVALID, "more fields than any rule has");
    const char *text = json_string_value(value);
    if (strcmp(key, "points") == 0) {
        struct polygon shape;
        if (!request_points(value, key, shape.points, POLYGON_MAX_POINTS, &shape.count, error))
            return false;
        for (int i = 0; i < shape.count; i++)
            av_strlcatf(body->points, sizeof body->points, "%s%.5g,%.5g", i ? " " : "",
                        shape.points[i].x, shape.points[i].y);
        text = body->points;
    } else if (json_is_number(value)) {
        snprintf(body->numbers[body->count], sizeof *body->numbers, "%.15g",
                 json_number_value(value));
        text = body->numbers[body->count];
    } else if (json_is_boolean(value)) {
        text = json_is_true(value) ? "on" : "off";
    } else if (!text && !json_is_null(value)) {
        return error_set(error, ERROR_INVALID,
                         "%.32s: expected text, a number, true, false or null", key);
    }
    body->fields[body->count++] = (struct rule_field){key, text};
    return true;
}

/* Accepts the read-only fields too, so that a client can PUT what it got from GET. */
static bool parse_field(const struct rule_target *target, struct rule_body *body, const char *key,
                        const json_t *value, struct error *error)
{
    const char *name = target->new_name ? target->new_name : target->name;
    const char *fixed = strcmp(key, "name") == 0   ? name
                        : strcmp(key, "kind") == 0 ? rule_kind_names[target->kind]
                                                   : NULL;
    if (fixed)
        return (json_is_string(value) && strcmp(json_string_value(value), fixed) == 0) ||
               error_set(error, ERROR_INVALID, "%s: the address says '%s'", key, fixed);
    return strcmp(key, "etag") == 0 || add_field(body, key, value, error);
}

bool rule_body_parse(json_t *json, const struct rule_target *target, struct rule_body *out,
                     struct error *error)
{
    const char *key;
    json_t *value;
    json_object_foreach(json, key, value)
    {
        if (!parse_field(target, out, key, value, error))
            return false;
    }
    return true;
}
