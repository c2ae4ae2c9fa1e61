/* Settings from the command line. Those of a camera are declared in load.h. */
#include "config/overrides.h"

#include "config/load.h"
#include "config/options/checks.h"

#include <string.h>

static bool set(enum section section, struct span key, const char *value, void *base,
                struct error *error)
{
    const struct config_option *option = option_find(section, key, error);
    return option && option_parse(option, value, NULL, base, error);
}

bool camera_settings_set_source(struct camera_settings *settings, const char *name,
                                const char *source, struct error *error)
{
    if (!source[0])
        return error_set(error, ERROR_INVALID, "the source is empty; give a URL or a file");
    if (!name_check(name, error) || !set(SECTION_CAMERA, span_of("url"), source, settings, error))
        return false;
    return span_copy(span_of(name), settings->name, sizeof settings->name);
}

/* Takes the text up to the first dot off the front of `key`. */
static bool take_part(struct span *key, struct span *part)
{
    const char *dot = memchr(key->start, '.', span_length(*key));
    if (!dot)
        return false;
    *part = (struct span){key->start, dot};
    key->start = dot + 1;
    return true;
}

static bool assign(struct camera_settings *settings, const char *assignment, struct error *error)
{
    static const char usage[] = "expected KEY=VALUE, or KIND.NAME.KEY=VALUE for a rule";
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return error_set(error, ERROR_INVALID, usage);
    const char *value = skip_blanks(equals + 1);
    struct span key = span_trim((struct span){assignment, equals}), part;
    enum section section = SECTION_CAMERA;
    if (take_part(&key, &part) && !section_find(part, IN_CAMERA | IN_RULES, &section, error))
        return false;
    if (section == SECTION_CAMERA)
        return set(section, key, value, settings, error);

    char name[NAME_SIZE] = "";
    if (!take_part(&key, &part))
        return error_set(error, ERROR_INVALID, usage);
    span_copy(part, name, sizeof name);
    const struct rule *known = camera_settings_rule(settings, name);
    struct rule *rule =
        known && section_of_rule(known->kind) == section
            ? &settings->rules[known - settings->rules]
            : camera_settings_add_rule(settings, section - SECTION_ZONE, name, error);
    return rule && set(section, key, value, rule, error);
}

bool camera_settings_assign(struct camera_settings *settings, const char *const *assignments,
                            int count, struct error *error)
{
    struct error cause;
    for (int i = 0; i < count; i++)
        if (!assign(settings, assignments[i], &cause))
            return error_set(error, ERROR_INVALID, "--set: %s", cause.message);
    if (check_stereo(settings, &cause))
        return error_set(error, ERROR_INVALID, "--set: %s", cause.message);
    for (int i = 0; i < settings->rule_count; i++) {
        struct rule *rule = &settings->rules[i];
        if (check_rule(rule, &cause) ||
            check_rule_distance(rule, camera_settings_measure_distance(settings), &cause))
            return error_set(error, ERROR_INVALID, "--set: %s.%s.%s", rule_kind_names[rule->kind],
                             rule->name, cause.message);
    }
    return true;
}

void daemon_overrides_apply(const struct daemon_overrides *overrides,
                            struct daemon_settings *settings, struct problems *problems)
{
    const struct {
        enum section section;
        const char *key, *option, *value;
    } given[] = {
        {SECTION_HTTP, "listen", "--listen", overrides->listen},
        {SECTION_STORAGE, "directory", "--storage", overrides->storage},
        {SECTION_DAEMON, "backend", "--backend", overrides->backend},
    };
    struct error error;
    for (int i = 0; i < COUNT_OF(given); i++)
        if (given[i].value &&
            !set(given[i].section, span_of(given[i].key), given[i].value, settings, &error))
            problems_error(problems, given[i].option, 0, "%s",
                           error.message + strlen(given[i].key) + strlen(": "));
    settings->http.allow_plain_http |= overrides->allow_plain_http;
}
