#include "config/files/template.h"

#include "config/files/ini.h"

#include <fnmatch.h>
#include <string.h>

const char *const template_value_names[VALUE_COUNT] = {
    [VALUE_TITLE] = "title",
    [VALUE_MESSAGE] = "message",
    [VALUE_PICTURE] = "picture",
    [VALUE_CAMERA_NAME] = "camera_name",
    [VALUE_CAMERA_HOST] = "camera_host",
    [VALUE_CAMERA] = "camera",
    [VALUE_TYPE] = "type",
    [VALUE_RULE] = "rule",
    [VALUE_ID] = "id",
    [VALUE_PHASE] = "phase",
    [VALUE_MODE] = "mode",
    [VALUE_SEQUENCE] = "sequence",
    [VALUE_START_TIME] = "start_time",
    [VALUE_STARTED_AT] = "started_at",
    [VALUE_LINK] = "link",
};

enum template_syntax template_syntax_of(const char *content_type)
{
    static const char *const types[SYNTAX_UNKNOWN] = {
        [SYNTAX_JSON] = "*/?(*+)json?(*( );*)",
        [SYNTAX_XML] = "@(*/?(*+)xml|text/html)?(*( );*)",
        [SYNTAX_QUERY] = "application/x-www-form-urlencoded?(*( );*)",
        [SYNTAX_PLAIN] = "text/plain?(*( );*)",
        [SYNTAX_PARTS] = "multipart/form-data",
    };
    enum template_syntax syntax = 0;
    while (syntax < SYNTAX_UNKNOWN &&
           fnmatch(types[syntax], content_type, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        syntax++;
    return syntax;
}

bool template_next(struct span *rest, struct span *literal, int *value)
{
    *literal = *rest;
    *value = -1;
    const char *open = memmem(rest->start, span_length(*rest), "{{", 2);
    if (!open) {
        rest->start = rest->end;
        return span_length(*literal) > 0;
    }
    const char *close = memmem(open, rest->end - open, "}}", 2);
    struct span name = span_trim((struct span){open + 2, close ? close : open + 2});
    *value = 0;
    while (*value < VALUE_COUNT && !span_is(name, template_value_names[*value]))
        ++*value;
    literal->end = open;
    rest->start = close ? close + 2 : rest->end;
    return true;
}

static bool check_line(const struct ini_line *line, enum template_syntax syntax,
                       struct error *error)
{
    bool parts = syntax == SYNTAX_PARTS;
    if (parts && (line->kind == INI_BLANK || line->kind == INI_COMMENT))
        return true;
    if (parts && line->kind != INI_SETTING)
        return error_set(error, ERROR_INVALID, "expected a field, NAME = TEXT");
    struct span whole = parts ? line->rest : line->whole, rest = whole, literal;
    for (int value, count = 0; template_next(&rest, &literal, &value); count++) {
        if (value == VALUE_COUNT) {
            char names[256] = "";
            text_append_choices(names, sizeof names, template_value_names, VALUE_COUNT);
            return error_set(error, ERROR_INVALID, "between {{ and }}, expected %s", names);
        }
        if (parts && value == VALUE_PICTURE && (count || span_length(literal) || span_length(rest)))
            return error_set(error, ERROR_INVALID, "{{picture}} is a file, so it stands alone");
    }
    return true;
}

bool template_check(const char *text, enum template_syntax syntax, struct error *error)
{
    struct error cause;
    for (struct ini_line line = ini_start(text); ini_next(&line);)
        if (!check_line(&line, syntax, &cause))
            return error_set(error, ERROR_INVALID, "in its line %d: %s", line.number,
                             cause.message);
    return true;
}
