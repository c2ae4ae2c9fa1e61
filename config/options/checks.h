/* What must hold between options. Each check returns NULL, or the key to blame. */
#pragma once

#include "config/options/options.h"

/* Sets the error for a key, and returns that key. */
const char *blame(const char *key, const char *message, struct error *error);

const char *check_http(const struct http_settings *http, struct error *error);
const char *check_stereo(const struct camera_settings *settings, struct error *error);
/* Also sets `crossing` from `crossing_name`. */
const char *check_rule(struct rule *rule, struct error *error);
const char *check_rule_distance(const struct rule *rule, bool measures_distance,
                                struct error *error);
const char *check_schedule(const struct schedule *schedule, bool has_location, struct error *error);

/* Adds a rule with default settings. NULL for a bad or taken name, or when the camera is full. */
struct rule *camera_settings_add_rule(struct camera_settings *settings, enum rule_kind kind,
                                      const char *name, struct error *error);

/* Whether a new rule of the camera may have this name. */
bool check_rule_name(const struct camera_settings *settings, const char *name, struct error *error);
