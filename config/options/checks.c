#include "config/options/checks.h"

#include "config/values/addresses.h"

#include <string.h>

const char *blame(const char *key, const char *message, struct error *error)
{
    error_set(error, ERROR_INVALID, "%s: %s", key, message);
    return key;
}

static const char *check_sign_on(const struct sign_on_settings *sign_on, struct error *error)
{
    const char *const keys[] = {"trusted_proxies", "user_header", "role_header"};
    const char *const values[] = {sign_on->proxies, sign_on->user_header, sign_on->role_header};
    for (int i = 0; i < 3; i++) {
        if (values[i][0] && !values[(i + 1) % 3][0])
            return blame(keys[i],
                         "single sign-on needs all of trusted_proxies, user_header and role_header",
                         error);
        if (i > 0 && values[i][0] && !name_check(values[i], NULL))
            return blame(keys[i], "expected a header's name alone, such as Remote-User", error);
    }
    return NULL;
}

const char *check_http(const struct http_settings *http, struct error *error)
{
    if (http->tls_certificate[0] && !http->tls_key[0])
        return blame("tls_certificate", "HTTPS needs tls_key as well", error);
    if (http->tls_key[0] && !http->tls_certificate[0])
        return blame("tls_key", "HTTPS needs tls_certificate as well", error);
    if (!http->tls_key[0] && !http->allow_plain_http && !listen_address_is_loopback(&http->listen))
        return blame("listen",
                     "on this address tokens would cross the network unencrypted; in [http], set "
                     "tls_certificate and tls_key, or allow_plain_http = on",
                     error);
    return check_sign_on(&http->sign_on, error);
}

const char *check_stereo(const struct camera_settings *settings, struct error *error)
{
    if (settings->stereo == STEREO_OFF ||
        (settings->focal_length > 0) == (settings->baseline_m > 0))
        return NULL;
    return blame(settings->baseline_m > 0 ? "baseline" : "focal_length",
                 "distances need both focal_length and baseline", error);
}

static const char *check_shape(const struct rule *rule, struct error *error)
{
    const struct polygon *shape = &rule->shape;
    struct error cause;
    if (shape->count == 0)
        return blame("points", "this key is required", error);
    if (rule->kind != RULE_LINE)
        return polygon_check(shape, &cause) ? NULL : blame("points", cause.message, error);
    if (shape->count != 2 || point_distance(shape->points[0], shape->points[1]) < 1e-4F)
        return blame("points", "a line has exactly 2 points, which differ", error);
    return NULL;
}

static const char *look_up_direction(struct rule *line, struct error *error)
{
    if (!line->crossing_name[0] ||
        (line->crossing = line_direction_named(line, line->crossing_name)) != LINE_BOTH)
        return NULL;
    error_set(error, ERROR_INVALID,
              "direction: expected both, left_to_right (here '%s') or right_to_left (here '%s'); "
              "to use another word, give it as left_to_right_name or right_to_left_name",
              line_direction_name(line, CROSSING_LEFT_TO_RIGHT),
              line_direction_name(line, CROSSING_RIGHT_TO_LEFT));
    return "direction";
}

const char *check_rule(struct rule *rule, struct error *error)
{
    const char *key = check_shape(rule, error);
    if (key)
        return key;
    if (rule->kind == RULE_LINE && strcmp(line_direction_name(rule, CROSSING_LEFT_TO_RIGHT),
                                          line_direction_name(rule, CROSSING_RIGHT_TO_LEFT)) == 0)
        return blame(rule->right_to_left_name[0] ? "right_to_left_name" : "left_to_right_name",
                     "the other direction has that name", error);
    if (rule->min_size >= rule->max_size)
        return blame(rule->min_size > 0 ? "min_size" : "max_size",
                     "min_size must be less than max_size", error);
    if (rule->max_distance_m > 0 && rule->min_distance_m >= rule->max_distance_m)
        return blame("min_distance", "it must be less than max_distance", error);
    return look_up_direction(rule, error);
}

const char *check_rule_distance(const struct rule *rule, bool measures_distance,
                                struct error *error)
{
    if (measures_distance || (rule->min_distance_m == 0 && rule->max_distance_m == 0))
        return NULL;
    return blame(rule->min_distance_m > 0 ? "min_distance" : "max_distance",
                 "a distance range needs stereo, focal_length and baseline in [camera]", error);
}

const char *check_schedule(const struct schedule *schedule, bool has_location, struct error *error)
{
    if (has_location || !schedule_follows_sun(schedule))
        return NULL;
    return blame("schedule",
                 "sunrise and sunset need a location; in vigil.conf, set one in [daemon], such as "
                 "location = 52.52, 13.40",
                 error);
}

bool check_rule_name(const struct camera_settings *settings, const char *name, struct error *error)
{
    const struct rule *taken = camera_settings_rule(settings, name);
    return name_check(name, error) &&
           (!taken || error_set(error, ERROR_CONFLICT,
                                "this camera already has [%s %s]; each rule needs its own name",
                                rule_kind_names[taken->kind], name));
}

struct rule *camera_settings_add_rule(struct camera_settings *settings, enum rule_kind kind,
                                      const char *name, struct error *error)
{
    if (!check_rule_name(settings, name, error))
        return NULL;
    if (settings->rule_count == RULES_PER_CAMERA) {
        error_set(error, ERROR_TOO_LARGE, "a camera has at most %d rules", RULES_PER_CAMERA);
        return NULL;
    }
    struct rule *rule = &settings->rules[settings->rule_count++];
    rule_init(rule, kind, name);
    return rule;
}
