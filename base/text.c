#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char no_break_space[] = "\xC2\xA0";

struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

size_t span_length(struct span span)
{
    return span.end - span.start;
}

struct span span_trim(struct span span)
{
    while (span.start < span.end) {
        if (isblank((unsigned char)span.start[0]))
            span.start++;
        else if (isblank((unsigned char)span.end[-1]))
            span.end--;
        else if (span_length(span) >= 2 && !memcmp(span.start, no_break_space, 2))
            span.start += 2;
        else if (span_length(span) >= 2 && !memcmp(span.end - 2, no_break_space, 2))
            span.end -= 2;
        else
            break;
    }
    return span;
}

const char *skip_blanks(const char *text)
{
    for (;;) {
        text += strspn(text, " \t");
        if (strncmp(text, no_break_space, 2) != 0)
            return text;
        text += 2;
    }
}

static int fold(char letter)
{
    return letter == '-' || letter == ' ' ? '_' : tolower((unsigned char)letter);
}

bool span_is(struct span span, const char *word)
{
    for (; span.start < span.end; span.start++, word++)
        if (!*word || fold(*span.start) != fold(*word))
            return false;
    return !*word;
}

bool span_copy(struct span span, char *out, size_t size)
{
    size_t length = span_length(span);
    if (length >= size)
        return false;
    memcpy(out, span.start, length);
    out[length] = '\0';
    return true;
}

int span_distance(struct span span, const char *word)
{
    enum {
        LONGEST = 40
    };
    int rows = MIN(span_length(span), LONGEST), columns = MIN(strlen(word), LONGEST);
    int cost[LONGEST + 1][LONGEST + 1] = {0};
    const char *typed = span.start;
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + (fold(typed[i - 1]) != fold(word[j - 1])));
            if (i > 1 && j > 1 && fold(typed[i - 1]) == fold(word[j - 2]) &&
                fold(typed[i - 2]) == fold(word[j - 1]))
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

bool scan_literal(const char **cursor, const char *literal)
{
    const char *start = skip_blanks(*cursor);
    if (strncasecmp(start, literal, strlen(literal)) != 0)
        return false;
    *cursor = start + strlen(literal);
    return true;
}

bool scan_number(const char **cursor, double *out)
{
    const char *start = skip_blanks(*cursor);
    char *end;
    double value = strtod(start, &end);
    /* strtod() also reads "nan", "inf" and hexadecimal. */
    if (end == start || start + strspn(start, "+-.0123456789eE") < end || !isfinite(value))
        return false;
    *out = value == 0 ? 0 : value; /* -0 would compare and print unlike 0 */
    *cursor = end;
    return true;
}

struct span scan_letters(const char **cursor)
{
    struct span word = {skip_blanks(*cursor), NULL};
    for (word.end = word.start; isalpha((unsigned char)*word.end);)
        word.end++;
    if (word.end > word.start)
        *cursor = word.end;
    return word;
}

bool scan_digits(const char **cursor, int fewest, int most, int *out)
{
    int count = 0, value = 0;
    for (; count < most && isdigit((unsigned char)(*cursor)[count]); count++)
        value = value * 10 + ((*cursor)[count] - '0');
    if (count < fewest)
        return false;
    *cursor += count;
    *out = value;
    return true;
}

bool at_end(const char *cursor)
{
    return *skip_blanks(cursor) == '\0';
}

void text_append_choices(char *text, size_t size, const char *const *choices, int count)
{
    int left = 0;
    for (int i = 0; i < count; i++)
        left += choices[i] != NULL;
    for (int i = 0; i < count; i++) {
        if (!choices[i])
            continue;
        left--;
        av_strlcatf(text, size, "%s%s", choices[i], left > 1 ? ", " : left ? " or " : "");
    }
}

const char *comma_hint(const char *text)
{
    return strchr(text, ',') ? "; write decimals with '.', and no commas" : "";
}

char *text_finish(AVBPrint *buffer, size_t *size)
{
    char *text = av_bprint_is_complete(buffer) ? malloc(buffer->len + 1) : NULL;
    if (text)
        memcpy(text, buffer->str, buffer->len + 1);
    if (size)
        *size = text ? buffer->len : 0;
    av_bprint_finalize(buffer, NULL);
    return text;
}
