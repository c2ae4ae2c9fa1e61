#include "config/settings.h"

#include "config/options/options.h"

#include <libavutil/crc.h>

#include <math.h>
#include <string.h>

const char *const rule_kind_names[RULE_KIND_COUNT] = {"zone", "line", "ignore", "privacy"};
const char *const provider_names[PROVIDER_COUNT] = {"auto", "cuda", "openvino", "cpu"};

void options_set_defaults(unsigned sections, void *base, size_t size)
{
    memset(base, 0, size);
    EACH_OPTION (option, sections)
        if (option->initial)
            option_parse(option, option->initial, NULL, base, NULL);
}

void daemon_settings_init(struct daemon_settings *settings)
{
    options_set_defaults(IN_DAEMON_SETTINGS, settings, sizeof *settings);
}

void camera_settings_init(struct camera_settings *settings)
{
    options_set_defaults(IN_CAMERA, settings, sizeof *settings);
}

void rule_init(struct rule *rule, enum rule_kind kind, const char *name)
{
    options_set_defaults(IN_RULES, rule, sizeof *rule);
    rule->kind = kind;
    snprintf(rule->name, sizeof rule->name, "%s", name);
}

const char *line_direction_name(const struct rule *line, enum crossing direction)
{
    bool from_left = direction == CROSSING_LEFT_TO_RIGHT;
    const char *own = from_left ? line->left_to_right_name : line->right_to_left_name;
    if (own[0])
        return own;
    struct point from = line->shape.points[!from_left], to = line->shape.points[from_left];
    if (fabsf(to.y - from.y) >= fabsf(to.x - from.x))
        return to.y < from.y ? "rightwards" : "leftwards";
    return to.x > from.x ? "downwards" : "upwards";
}

enum line_direction line_direction_named(const struct rule *line, const char *name)
{
    const char *first = line_direction_name(line, CROSSING_LEFT_TO_RIGHT);
    const char *second = line_direction_name(line, CROSSING_RIGHT_TO_LEFT);
    if (strcmp(name, second) != 0 && span_is(span_of(name), first))
        return LINE_LEFT_TO_RIGHT;
    return span_is(span_of(name), second) ? LINE_RIGHT_TO_LEFT : LINE_BOTH;
}

bool option_equal(const struct config_option *option, const void *a, const void *b)
{
    const char *first = (const char *)a + option->offset;
    const char *second = (const char *)b + option->offset;
    /* The parsers zero what a list leaves unused, and these structs have no padding. */
    return (option->type >= OPTION_TEXT ? strcmp(first, second)
                                        : memcmp(first, second, option->size)) == 0;
}

bool options_equal(unsigned sections, unsigned flags, const void *a, const void *b)
{
    EACH_OPTION (option, sections)
        if ((option->flags & flags) == flags && !option_equal(option, a, b))
            return false;
    return true;
}

bool daemon_settings_equal(const struct daemon_settings *a, const struct daemon_settings *b)
{
    return options_equal(IN_DAEMON_SETTINGS, 0, a, b);
}

bool camera_settings_equal(const struct camera_settings *a, const struct camera_settings *b)
{
    if (strcmp(a->name, b->name) != 0 || a->rule_count != b->rule_count ||
        a->location.latitude != b->location.latitude ||
        a->location.longitude != b->location.longitude)
        return false;
    for (int i = 0; i < a->rule_count; i++)
        if (!rule_equal(&a->rules[i], &b->rules[i]))
            return false;
    return options_equal(IN_CAMERA, 0, a, b);
}

bool camera_settings_same_source(const struct camera_settings *a, const struct camera_settings *b)
{
    return options_equal(IN_CAMERA, OPTION_SOURCE, a, b);
}

bool camera_settings_same_framing(const struct camera_settings *a, const struct camera_settings *b)
{
    return a->aspect == b->aspect && a->record_aspect == b->record_aspect &&
           a->rotate == b->rotate && camera_settings_privacy(a) == camera_settings_privacy(b);
}

uint32_t camera_settings_privacy(const struct camera_settings *settings)
{
    const AVCRC *table = av_crc_get_table(AV_CRC_32_IEEE_LE);
    /* These decide where an area lies in what the camera sends. */
    int placing[] = {settings->rotate, 0, 0};
    if (settings->stereo != STEREO_OFF) {
        placing[1] = settings->disparities;
        placing[2] = settings->analysis_height;
    }
    uint32_t crc = av_crc(table, UINT32_MAX, (const uint8_t *)placing, sizeof placing);
    bool found = false;
    for (int i = 0; i < settings->rule_count; i++) {
        const struct rule *rule = &settings->rules[i];
        if (rule->kind == RULE_PRIVACY)
            crc = av_crc(table, crc, (const uint8_t *)&rule->shape, sizeof rule->shape);
        found |= rule->kind == RULE_PRIVACY;
    }
    return found ? crc + !crc : 0;
}

bool rule_equal(const struct rule *a, const struct rule *b)
{
    return a->kind == b->kind && strcmp(a->name, b->name) == 0 &&
           options_equal(1U << section_of_rule(a->kind), 0, a, b);
}

bool camera_settings_measure_distance(const struct camera_settings *settings)
{
    return settings->stereo != STEREO_OFF && settings->focal_length > 0 && settings->baseline_m > 0;
}

bool camera_settings_filter_classes(const struct camera_settings *settings)
{
    for (int i = 0; i < settings->rule_count; i++)
        if (settings->rules[i].classes)
            return true;
    return false;
}

const struct rule *camera_settings_rule(const struct camera_settings *settings, const char *name)
{
    for (int i = 0; i < settings->rule_count; i++)
        if (strcmp(settings->rules[i].name, name) == 0)
            return &settings->rules[i];
    return NULL;
}
