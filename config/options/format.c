/* Options as text: their values, what they allow, and the reference; declared in options.h. */
#include "config/options/options.h"
#include "config/values/lists.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The fewest digits that read back to the same double, or to the same float. */
static void append_exact(char *text, size_t size, double value, bool single)
{
    char digits[32];
    for (int precision = 6; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        double back = strtod(digits, NULL);
        if ((single ? (float)back : back) == value)
            break;
    }
    av_strlcatf(text, size, "%s", digits);
}

struct scale {
    double factor;
    const char *unit;
};

/* In the largest unit that leaves a whole number. */
static void append_amount(char *text, size_t size, enum option_type type, double value)
{
    static const struct scale times[] = {{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    static const struct scale sizes[] = {{1e12, "TB"}, {1e9, "GB"}, {1e3, "kB"}, {1, "B"}};
    static const struct scale metres = {1, "m"}, plain = {1, ""};
    const struct scale *scale = type == OPTION_DURATION ? times
                                : type == OPTION_SIZE   ? sizes
                                : type == OPTION_LENGTH ? &metres
                                                        : &plain;
    while (scale->factor > 1 && (value == 0 || fmod(value, scale->factor) != 0))
        scale++;
    append_exact(text, size, value / scale->factor, false);
    av_strlcatf(text, size, "%s", scale->unit);
}

static void append_points(char *text, size_t size, const struct polygon *shape)
{
    for (int i = 0; i < shape->count; i++) {
        av_strlcatf(text, size, "%s", i ? " " : "");
        append_exact(text, size, shape->points[i].x, true);
        av_strlcatf(text, size, ",");
        append_exact(text, size, shape->points[i].y, true);
    }
}

static void append_set(char *text, size_t size, const struct config_option *option, unsigned set)
{
    for (int i = 0; i < option->choice_count; i++)
        if (set >> i & 1)
            av_strlcatf(text, size, "%s%s", text[0] ? ", " : "", option->choices[i]);
    if (!set)
        av_strlcatf(text, size, "%s", option->all);
}

static void append_listen_address(char *text, size_t size, const struct listen_address *address)
{
    av_strlcatf(text, size, strchr(address->host, ':') ? "[%s]:%d" : "%s:%d", address->host,
                address->port);
}

static void append_location(char *text, size_t size, const struct location *location)
{
    if (!location_is_known(location))
        return;
    append_exact(text, size, location->latitude, false);
    av_strlcatf(text, size, ", ");
    append_exact(text, size, location->longitude, false);
}

static void append_option_amount(char *text, size_t size, const struct config_option *option,
                                 const void *field)
{
    double amount = option->type == OPTION_INTEGER ? *(const int *)field
                    : option->type == OPTION_SIZE  ? (double)*(const int64_t *)field
                                                   : *(const double *)field;
    if ((option->flags & OPTION_OFF) && amount == 0)
        av_strlcatf(text, size, "off");
    else if ((option->flags & OPTION_AUTO) && amount < 0)
        av_strlcatf(text, size, "auto");
    else
        append_amount(text, size, option->type, amount);
}

void option_format(const struct config_option *option, const void *base, char *text, size_t size)
{
    const void *field = (const char *)base + option->offset;
    text[0] = '\0';
    if (option->type == OPTION_SWITCH)
        av_strlcatf(text, size, "%s", *(const bool *)field ? "on" : "off");
    else if (option->type == OPTION_CHOICE)
        av_strlcatf(text, size, "%s", option->choices[*(const int *)field]);
    else if (option->type == OPTION_SET)
        append_set(text, size, option, *(const unsigned *)field);
    else if (option->type == OPTION_POINTS)
        append_points(text, size, field);
    else if (option->type == OPTION_SCHEDULE)
        schedule_format(field, text, size);
    else if (option->type == OPTION_LISTEN)
        append_listen_address(text, size, field);
    else if (option->type == OPTION_LOCATION)
        append_location(text, size, field);
    else if (option_is_list(option))
        list_format(field, text, size);
    else if (option->type >= OPTION_TEXT)
        av_strlcpy(text, field, size);
    else
        append_option_amount(text, size, option, field);
}

void option_describe(const struct config_option *option, char *text, size_t size)
{
    static const char *const kinds[] = {
        [OPTION_SWITCH] = "on or off",
        [OPTION_CHOICE] = "",
        [OPTION_SET] = "a list of ",
        [OPTION_INTEGER] = "a whole number",
        [OPTION_SIZE] = "a size with its unit,",
        [OPTION_NUMBER] = "a number",
        [OPTION_ASPECT] = "a ratio such as 16:9,",
        [OPTION_SHARE] = "0 to 1, or a percentage",
        [OPTION_LENGTH] = "a length",
        [OPTION_DURATION] = "a duration",
        [OPTION_POINTS] = "x,y pairs from 0 to 1",
        [OPTION_SCHEDULE] = "always, or days and hours",
        [OPTION_LISTEN] = "an IP address and a port",
        [OPTION_LOCATION] = "latitude, longitude",
        [OPTION_TEXT] = "text",
        [OPTION_TOPIC] = "text",
        [OPTION_LABEL] = "text",
        [OPTION_PATH] = "a path",
        [OPTION_URL] = "a URL with ",
        [OPTION_BASE_URL] = "a URL with ",
        [OPTION_PATTERNS] = "names, or patterns with `*` and `?`",
        [OPTION_CAMERAS] = "names, patterns with `*` and `?`, or `tag:NAME`",
        [OPTION_TAGS] = "names",
        [OPTION_NETWORKS] = "IP addresses, or ranges such as `10.0.0.0/28`",
        [OPTION_MAILBOXES] = "mail addresses",
        [OPTION_TEMPLATE] = "a path",
        [OPTION_HEADER] = "NAME: VALUE",
        [OPTION_HEADER_FILE] = "a path",
        [OPTION_SECRET] = "the rest of the line",
        [OPTION_SECRET_FILE] = "a path",
    };
    snprintf(text, size, "%s", kinds[option->type]);
    text_append_choices(text, size, option->choices, option->choice_count);
    if (option->flags & OPTION_NEEDS_UNIT)
        av_strlcatf(text, size, " with its unit,");
    if (option->high > option->low) {
        av_strlcatf(text, size, " from ");
        append_amount(text, size, option->type, option->low);
        av_strlcatf(text, size, " to ");
        append_amount(text, size, option->type, option->high);
    }
    if (option->all)
        av_strlcatf(text, size, "; or %s", option->all);
    if (option->when_on)
        av_strlcatf(text, size, ", on (%s)", option->when_on);
    if (option->flags & (OPTION_OFF | OPTION_AUTO | OPTION_OR_FILE))
        av_strlcatf(text, size, ", or %s",
                    option->flags & OPTION_OFF    ? "off"
                    : option->flags & OPTION_AUTO ? "auto"
                                                  : "a path");
}

void options_write_reference(FILE *out)
{
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        fprintf(out, "%s### `[%s%s]`\n\n| Key | Values | Default | Meaning |\n|---|---|---|---|\n",
                section ? "\n" : "", section_names[section],
                (IN_TARGETS | IN_RULES) >> section & 1 ? " NAME" : "");
        EACH_OPTION (option, 1U << section) {
            char allowed[256];
            option_describe(option, allowed, sizeof allowed);
            fprintf(out, "| `%s` | %s | %s | %s |\n", option->key, allowed,
                    option->initial ? option->initial : "", option->help);
        }
    }
}
