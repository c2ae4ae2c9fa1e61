#include "api/http/target.h"

#include "api/report/time_zone.h"
#include "base/names.h"
#include "config/values/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool decode(char *text, bool in_query, struct error *error)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        unsigned char byte = in_query && *in == '+' ? ' ' : *in;
        if (byte == '%') {
            if (!isxdigit((unsigned char)in[1]) || !isxdigit((unsigned char)in[2]))
                return error_set(error, ERROR_INVALID,
                                 "a %% in the address needs two hexadecimal digits after it");
            byte = strtol((char[]){in[1], in[2], 0}, NULL, 16);
            in += 2;
        }
        if (byte < ' ' || byte == 127)
            return error_set(error, ERROR_INVALID, "the address holds a control character");
        *out++ = byte;
    }
    *out = 0;
    return true;
}

static bool parse_query(char *query, struct request_target *target, struct error *error)
{
    for (char *value; (value = strsep(&query, "&"));) {
        if (!*value)
            continue;
        char *name = strsep(&value, "=");
        if (!decode(name, true, error) || (value && !decode(value, true, error)))
            return false;
        for (int i = 0; i < target->parameter_count; i++)
            if (strcmp(target->parameters[i].name, name) == 0)
                return error_set(error, ERROR_INVALID, "the parameter '%.32s' is given twice",
                                 name);
        if (target->parameter_count == TARGET_MAX_PARAMETERS)
            return error_set(error, ERROR_TOO_LARGE, "the address has more than %d parameters",
                             TARGET_MAX_PARAMETERS);
        target->parameters[target->parameter_count].name = name;
        target->parameters[target->parameter_count++].value = value ? value : "";
    }
    return true;
}

bool target_parse(const char *raw, struct request_target *target, struct error *error)
{
    target->part_count = target->parameter_count = 0;
    size_t length = strlen(raw);
    if (length > TARGET_MAX_BYTES)
        return error_set(error, ERROR_TOO_LARGE, "the address is longer than %d bytes",
                         TARGET_MAX_BYTES);
    if (*raw != '/')
        return error_set(error, ERROR_INVALID, "the path must start with '/'");
    char *query = memcpy(target->text, raw, length + 1);
    char *path = strsep(&query, "?");
    for (char *part; (part = strsep(&path, "/"));) {
        if (!*part)
            continue;
        if (target->part_count == TARGET_MAX_PARTS)
            return error_set(error, ERROR_NOT_FOUND, "no route has so long a path");
        if (!decode(part, false, error))
            return false;
        target->parts[target->part_count++] = part;
    }
    return parse_query(query, target, error);
}

const char *target_value(const struct request_target *target, const char *name)
{
    for (int i = 0; i < target->parameter_count; i++)
        if (strcmp(target->parameters[i].name, name) == 0 && *target->parameters[i].value)
            return target->parameters[i].value;
    return NULL;
}

bool target_integer(const struct request_target *target, const char *name, int64_t low,
                    int64_t high, int64_t *out, struct error *error)
{
    const char *text = target_value(target, name);
    return !text || parse_integer(text, low, high, out, error) || error_prefix(error, name);
}

static bool read_time(const struct request_target *target, const char *name, struct time_zone *zone,
                      double now_s, double *out_s, struct error *error)
{
    const char *text = target_value(target, name);
    return !text ||
           (zone ? time_zone_parse(zone, text, now_s, out_s, error)
                 : parse_time(text, now_s, out_s, error)) ||
           error_prefix(error, name);
}

bool target_span(const struct request_target *target, double now_s, double *since, double *until,
                 struct error *error)
{
    const char *zone_name = target_value(target, "time_zone");
    struct time_zone *zone = zone_name ? time_zone_open(zone_name, error) : NULL;
    bool ok = (zone || !zone_name) && read_time(target, "since", zone, now_s, since, error) &&
              read_time(target, "until", zone, now_s, until, error);
    time_zone_close(zone);
    return ok && (*since <= *until || error_set(error, ERROR_INVALID, "since is later than until"));
}

bool target_name(const struct request_target *target, const char *name, const char **out,
                 struct error *error)
{
    const char *text = target_value(target, name);
    if (!text)
        return true;
    *out = text;
    return name_check(text, error) || error_prefix(error, name);
}

bool target_choices(const struct request_target *target, const char *name,
                    const char *const *choices, int count, unsigned *out, struct error *error)
{
    const char *text = target_value(target, name);
    if (!text)
        return true;
    char list[TARGET_MAX_BYTES + 1];
    *out = 0;
    for (char *rest = memcpy(list, text, strlen(text) + 1); rest;) {
        int index;
        if (!parse_choice(strsep(&rest, ","), choices, count, &index, error))
            return error_prefix(error, name);
        *out |= 1u << index;
    }
    return true;
}
