#include "daemon/ingest/input/headers.h"

#include <libavutil/macros.h>

#include <limits.h>
#include <stdint.h>
#include <string.h>

struct span line_next(struct span *text)
{
    const char *end = memchr(text->start, '\n', span_length(*text));
    struct span line = {text->start, end ? end : text->end};
    text->start = end ? end + 1 : text->end;
    while (line.end > line.start && line.end[-1] == '\r')
        line.end--;
    return line;
}

bool header_next(struct span *headers, const char *name, struct span *value)
{
    while (headers->start < headers->end) {
        struct span line = line_next(headers);
        const char *colon = memchr(line.start, ':', span_length(line));
        if (colon && span_is((struct span){line.start, colon}, name)) {
            *value = span_trim((struct span){colon + 1, line.end});
            return true;
        }
    }
    return false;
}

struct span header_find(struct span headers, const char *name)
{
    struct span value = span_of("");
    header_next(&headers, name, &value);
    return value;
}

bool text_after(struct span text, const char *word, struct span *rest)
{
    size_t length = strlen(word);
    for (; span_length(text) >= length; text.start++) {
        if (av_strncasecmp(text.start, word, length) != 0)
            continue;
        if (rest)
            *rest = (struct span){text.start + length, text.end};
        return true;
    }
    return false;
}

int leading_number(struct span text)
{
    int64_t number = -1;
    for (; text.start < text.end && av_isdigit(*text.start); text.start++)
        number = FFMIN(FFMAX(number, 0) * 10 + (*text.start - '0'), INT_MAX);
    return (int)number;
}
