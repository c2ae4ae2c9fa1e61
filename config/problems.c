#include "config/problems.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_SIZE = 2048
};

static void locate(char out[LINE_SIZE], const char *path, int line, const char *label,
                   const char *message)
{
    snprintf(out, LINE_SIZE, "%s", path);
    if (line)
        av_strlcatf(out, LINE_SIZE, ":%d", line);
    av_strlcatf(out, LINE_SIZE, ": %s%s", label, message);
    /* A file's name may hold a line break or a terminal's escape. */
    for (; *out; out++)
        if ((unsigned char)*out < ' ')
            *out = '?';
}

/* Out of memory loses the line but not the count, so broken settings are still refused. */
static void record(struct problems *problems, const char *line)
{
    int count = problems->errors + problems->warnings;
    if (count > PROBLEMS_MAX_LINES + 1)
        return;
    if (count > PROBLEMS_MAX_LINES)
        line = "further problems in this file are not shown";
    char *text;
    if (asprintf(&text, "%s%s\n", problems->text ? problems->text : "", line) < 0)
        return;
    free(problems->text);
    problems->text = text;
}

bool problems_error(struct problems *problems, const char *path, int line, const char *format, ...)
{
    char message[LINE_SIZE], located[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    locate(located, path, line, "", message);
    if (problems->errors++ == 0)
        error_set(&problems->first, ERROR_INVALID, "%s", located);
    record(problems, located);
    return false;
}

void problems_warning(struct problems *problems, const char *path, int line, const char *message)
{
    char located[LINE_SIZE];
    locate(located, path, line, PROBLEMS_WARNING_LABEL, message);
    problems->warnings++;
    record(problems, located);
}

void problems_clear(struct problems *problems)
{
    free(problems->text);
    *problems = (struct problems){0};
}
