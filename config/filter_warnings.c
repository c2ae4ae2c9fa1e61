#include "config/filter_warnings.h"

#include "config/values/lists.h"

#include <stdio.h>

static bool has_rule(const struct config *config, const char *pattern)
{
    for (int i = 0; i < config->camera_count; i++) {
        const struct camera_settings *camera = &config->cameras[i].settings;
        for (int j = 0; j < camera->rule_count; j++)
            if (patterns_match(pattern, camera->rules[j].name))
                return true;
    }
    return false;
}

static void warn_of_unknown_names(struct config *config, const struct target_settings *target,
                                  bool rule)
{
    const char *list = rule ? target->filter.rules : target->filter.cameras;
    for (char pattern[2 * NAME_SIZE]; list_next(&list, pattern, sizeof pattern);) {
        if (rule ? has_rule(config, pattern) : config_has_camera(config, pattern))
            continue;
        char message[256];
        snprintf(message, sizeof message, "[%s]: no %s in cameras.d matches '%s'", target->name,
                 rule ? "rule" : "camera", pattern);
        problems_warning(&config->problems, config->path, target->line, message);
    }
}

/* These two give a set of enum event_type. */
static unsigned types_of_rule(const struct rule *rule)
{
    if (rule->kind != RULE_ZONE)
        return (rule->kind == RULE_LINE) << EVENT_LINE;
    return rule->motion << EVENT_MOTION | rule->enter << EVENT_ENTER |
           (rule->loiter_s > 0) << EVENT_LOITER | (rule->object_left_s > 0) << EVENT_OBJECT_LEFT |
           (rule->object_removed_s > 0) << EVENT_OBJECT_REMOVED;
}

static unsigned types_of_camera(const struct camera_settings *camera, const char *rules)
{
    unsigned types = 0;
    if (patterns_match(rules, ""))
        types = camera->motion << EVENT_MOTION | 1 << EVENT_TAMPER | 1 << EVENT_SCENE_CHANGE |
                1 << EVENT_OFFLINE;
    for (int i = 0; i < camera->rule_count; i++)
        if (patterns_match(rules, camera->rules[i].name))
            types |= types_of_rule(&camera->rules[i]);
    return types;
}

/* A camera whose file has a mistake may raise anything once that is mended. */
static bool may_pass(const struct config *config, const struct filter_settings *filter)
{
    for (int i = 0; i < config->camera_count; i++) {
        const struct camera_settings *camera = &config->cameras[i].settings;
        if (config->cameras[i].problems.errors ||
            (cameras_match(filter->cameras, camera->name, camera->tags) &&
             (types_of_camera(camera, filter->rules) & (filter->types ? filter->types : ~0U))))
            return true;
    }
    return false;
}

void filter_warnings_add(struct config *config, const struct target_settings *target)
{
    int earlier = config->problems.warnings;
    warn_of_unknown_names(config, target, false);
    warn_of_unknown_names(config, target, true);
    if (config->problems.warnings > earlier || may_pass(config, &target->filter))
        return;
    char message[256];
    snprintf(message, sizeof message,
             "[%s]: no event can pass `cameras`, `rules` and `types` together", target->name);
    problems_warning(&config->problems, config->path, target->line, message);
}
