/* Text into an option's field; declared in options.h. */
#include "base/file.h"
#include "config/options/options.h"
#include "config/values/addresses.h"
#include "config/values/lists.h"
#include "config/values/networks.h"
#include "config/values/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_in_units(const struct config_option *option, const char *text, double *out)
{
    int64_t whole = 0;
    bool read;
    switch (option->type) {
    case OPTION_INTEGER:
    case OPTION_SIZE:
        read = option->type == OPTION_SIZE
                   ? parse_size(text, &whole, NULL)
                   : parse_integer(text, INT32_MIN, INT32_MAX, &whole, NULL);
        *out = whole;
        return read;
    case OPTION_ASPECT:
        return parse_ratio(text, out, NULL);
    case OPTION_LENGTH:
        return parse_length(text, out, NULL);
    case OPTION_DURATION:
        if ((option->flags & OPTION_NEEDS_UNIT) && parse_number(text, 0, 1e18, out, NULL))
            return false;
        return parse_duration(text, out, NULL);
    default:
        return parse_number(text, -1e18, 1e18, out, NULL);
    }
}

static bool read_amount(const struct config_option *option, const char *text, double *out)
{
    struct span word = span_trim(span_of(text));
    bool on;
    if ((option->flags & OPTION_AUTO) && span_is(word, "auto")) {
        *out = -1;
        return true;
    }
    /* Only words count as a switch here: "1" is an amount. */
    if ((option->flags & OPTION_OFF) && isalpha((unsigned char)*word.start) &&
        parse_switch(text, &on, NULL)) {
        *out = 0;
        return !on || (option->when_on && read_in_units(option, option->when_on, out));
    }
    return read_in_units(option, text, out) && ((*out >= option->low && *out <= option->high) ||
                                                (*out == 0 && (option->flags & OPTION_OFF)));
}

static bool parse_amount(const struct config_option *option, const char *text, void *field,
                         struct error *error)
{
    double amount;
    if (!read_amount(option, text, &amount)) {
        char allowed[256];
        option_describe(option, allowed, sizeof allowed);
        return error_set(error, ERROR_INVALID, "expected %s%s", allowed, comma_hint(text));
    }
    /* "6M" is six months to some, and reading it as minutes would delete their history. */
    const char *month = strchr(text, 'M');
    if ((option->flags & OPTION_NEEDS_UNIT) && month && at_end(month + 1))
        return error_set(error, ERROR_INVALID, "'M' could be minutes or months; write min or d");
    if (option->type == OPTION_INTEGER)
        *(int *)field = amount;
    else if (option->type == OPTION_SIZE)
        *(int64_t *)field = amount;
    else
        *(double *)field = amount;
    return true;
}

static bool copy_text(struct span text, char *out, size_t size, struct error *error)
{
    return span_copy(text, out, size) ||
           error_set(error, ERROR_TOO_LARGE, "expected at most %zu bytes", size - 1);
}

static char *read_named_file(const char *name, const char *origin, struct error *error)
{
    char path[CONFIG_PATH_SIZE];
    return path_resolve(name, origin, path, sizeof path, error) ? file_read(path, error) : NULL;
}

static bool read_template(const char *name, const char *origin, char *out, size_t size,
                          struct error *error)
{
    char *text = read_named_file(name, origin, error);
    if (!text)
        return false;
    struct span body = span_of(skip_byte_order_mark(text));
    bool done = span_length(body) ? copy_text(body, out, size, error)
                                  : error_set(error, ERROR_INVALID, "the file is empty");
    free(text);
    return done;
}

static bool read_secret(const char *name, const char *origin, char *out, size_t size,
                        struct error *error)
{
    char *text = read_named_file(name, origin, error);
    if (!text)
        return false;
    struct span secret = {skip_byte_order_mark(text), NULL};
    secret.end = secret.start + strcspn(secret.start, "\r\n");
    bool one_line = span_length(secret) > 0 && !secret.end[strspn(secret.end, "\r\n")];
    bool done = one_line ? copy_text(secret, out, size, error)
                         : error_set(error, ERROR_INVALID,
                                     "the file must hold one line: the secret and nothing else");
    free(text);
    return done;
}

static bool parse_source(const struct config_option *option, const char *text, const char *origin,
                         char *out, struct error *error)
{
    if ((option->flags & OPTION_OR_FILE) &&
        (scan_literal(&text, "file://") || !strstr(text, "://"))) {
        if (!path_resolve(text, origin, out, option->size, error))
            return false;
        /* A mistyped URL must not travel on as a file's name, which is logged in full. */
        if (!strpbrk(text, ":@=") || access(out, F_OK) == 0)
            return true;
    }
    return parse_url(text, option->choices, option->choice_count, out, option->size, error);
}

/* It goes into every message, so it holds no login or token. */
static bool parse_base_url(const struct config_option *option, const char *text, char *out,
                           struct error *error)
{
    if (strpbrk(text, "@?#"))
        return error_set(error, ERROR_INVALID,
                         "expected the page's address alone, without a login, '?' or '#'");
    if (!parse_url(text, option->choices, option->choice_count, out, option->size, error))
        return false;
    for (size_t length = strlen(out); out[length - 1] == '/';)
        out[--length] = '\0';
    return true;
}

static bool check_topic(const char *text, struct error *error)
{
    bool plain = text[0] != '$' && text[0] != '/' && text[strlen(text) - 1] != '/';
    for (const char *at = text; *at; at++)
        plain &= isprint((unsigned char)*at) && *at != '+' && *at != '#';
    return plain || error_set(error, ERROR_INVALID,
                              "expected ASCII text without '+' or '#', and with no '/' at either "
                              "end or '$' at the start");
}

static bool check_utf8(const char *text, struct error *error)
{
    int32_t code;
    for (const uint8_t *at = (const uint8_t *)text, *end = at + strlen(text); at < end;)
        if (av_utf8_decode(&code, &at, end, 0) < 0)
            return error_set(error, ERROR_INVALID, "this is not UTF-8; save the file as UTF-8");
    return true;
}

static bool parse_text(const struct config_option *option, const char *text, const char *origin,
                       char *out, struct error *error)
{
    if (!text[0]) {
        out[0] = '\0';
        return !option->initial || error_set(error, ERROR_INVALID, "expected a value");
    }
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\t')
            return error_set(error, ERROR_INVALID, "the value holds a control character");
    switch (option->type) {
    case OPTION_PATH:
        return path_resolve(text, origin, out, option->size, error);
    case OPTION_URL:
        return parse_source(option, text, origin, out, error);
    case OPTION_BASE_URL:
        return parse_base_url(option, text, out, error);
    case OPTION_PATTERNS:
        return parse_patterns(text, out, option->size, error);
    case OPTION_CAMERAS:
        return parse_cameras(text, out, option->size, error);
    case OPTION_TAGS:
        return parse_tags(text, out, option->size, error);
    case OPTION_NETWORKS:
        return parse_networks(text, out, option->size, error);
    case OPTION_MAILBOXES:
        return parse_mailboxes(text, out, option->size, error);
    case OPTION_TEMPLATE:
        return read_template(text, origin, out, option->size, error);
    case OPTION_HEADER:
        return parse_header(text, out, option->size, error);
    case OPTION_HEADER_FILE: {
        char header[TARGET_LIST_SIZE];
        return read_secret(text, origin, header, sizeof header, error) &&
               parse_header(header, out, option->size, error);
    }
    case OPTION_SECRET_FILE:
        return read_secret(text, origin, out, option->size, error);
    case OPTION_TOPIC:
        return check_topic(text, error) && copy_text(span_of(text), out, option->size, error);
    case OPTION_LABEL:
        return check_utf8(text, error) && copy_text(span_of(text), out, option->size, error);
    default:
        return copy_text(span_of(text), out, option->size, error);
    }
}

static bool parse_shape(const char *text, struct polygon *shape, struct error *error)
{
    if (!parse_points(text, shape, error))
        return false;
    /* Drawing tools repeat the first point to close an outline. */
    if (shape->count > 3 && point_distance(shape->points[0], shape->points[shape->count - 1]) == 0)
        shape->points[--shape->count] = (struct point){0};
    return true;
}

static bool parse_field(const struct config_option *option, const char *text, const char *origin,
                        void *field, struct error *error)
{
    switch (option->type) {
    case OPTION_SWITCH:
        return parse_switch(text, field, error);
    case OPTION_CHOICE: {
        bool on;
        if (strcmp(option->choices[0], "off") == 0 && parse_switch(text, &on, NULL) && !on)
            text = "off";
        return parse_choice(text, option->choices, option->choice_count, field, error);
    }
    case OPTION_INTEGER:
    case OPTION_SIZE:
    case OPTION_NUMBER:
    case OPTION_ASPECT:
    case OPTION_LENGTH:
    case OPTION_DURATION:
        return parse_amount(option, text, field, error);
    case OPTION_SHARE:
        return parse_share(text, field, error);
    case OPTION_POINTS:
        return parse_shape(text, field, error);
    case OPTION_SCHEDULE:
        return schedule_parse(text, field, error);
    case OPTION_LISTEN:
        return parse_listen_address(text, field, error);
    case OPTION_SET:
        return parse_set(text, option->choices, option->choice_count, option->all, field, error);
    case OPTION_LOCATION:
        return location_parse(text, field, error);
    default: {
        char value[TARGET_TEMPLATE_SIZE]; /* the longest text of any option */
        av_strlcpy(value, field, sizeof value);
        if (!parse_text(option, text, origin, value, error))
            return false;
        strncpy(field, value, option->size);
        return true;
    }
    }
}

bool option_parse(const struct config_option *option, const char *text, const char *origin,
                  void *base, struct error *error)
{
    struct error cause;
    bool parsed = parse_field(option, text, origin, (char *)base + option->offset, &cause);
    if (option->flags & OPTION_OR_DIRECTION_NAME) {
        /* The names may come later in the section. */
        struct span name = span_trim(span_of(parsed ? "" : text));
        parsed |= span_copy(name, ((struct rule *)base)->crossing_name, DIRECTION_NAME_SIZE) &&
                  span_length(name);
    }
    if (parsed)
        return true;
    return error_set(error, cause.kind == ERROR_TOO_LARGE ? ERROR_TOO_LARGE : ERROR_INVALID,
                     "%s: %s", option->key, cause.message);
}
