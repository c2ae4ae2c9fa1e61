#include "config/files/ini.h"

#include "base/file.h"

#include <string.h>

static const struct quotes {
    const char *open, *close;
} quote_pairs[] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};

static const char *find(struct span span, const char *text)
{
    return memmem(span.start, span_length(span), text, strlen(text));
}

static bool is_comment_mark(char character)
{
    return character == '#' || character == ';';
}

static bool is_empty_or_comment(struct span span)
{
    span = span_trim(span);
    return span.start == span.end || is_comment_mark(*span.start);
}

static const struct quotes *opening_quote(struct span span)
{
    for (int i = 0; i < COUNT_OF(quote_pairs); i++)
        if (find(span, quote_pairs[i].open) == span.start)
            return &quote_pairs[i];
    return NULL;
}

static enum ini_kind split_header(struct span content, struct ini_line *line)
{
    const char *close = find(content, "]");
    if (!close || !is_empty_or_comment((struct span){close + 1, content.end}))
        return INI_BAD_HEADER;
    struct span inside = span_trim((struct span){content.start + 1, close});
    line->word = (struct span){inside.start, inside.start};
    while (line->word.end < inside.end && skip_blanks(line->word.end) == line->word.end)
        line->word.end++;
    struct ini_value name;
    line->rest = span_trim((struct span){line->word.end, inside.end});
    if (ini_split_value(line->rest, INI_AFTER_BLANK, &name, NULL) && !span_length(name.comment))
        line->rest = name.text;
    return INI_HEADER;
}

static enum ini_kind split(struct span content, struct ini_line *line)
{
    if (content.start == content.end)
        return INI_BLANK;
    if (is_comment_mark(*content.start))
        return INI_COMMENT;
    if (*content.start == '[')
        return split_header(content, line);
    const char *equals = find(content, "=");
    if (!equals || equals == content.start)
        return INI_BAD_LINE;
    line->word = span_trim((struct span){content.start, equals});
    line->rest = span_trim((struct span){equals + 1, content.end});
    return INI_SETTING;
}

struct ini_line ini_start(const char *text)
{
    text = skip_byte_order_mark(text);
    return (struct ini_line){.whole = {text, text}};
}

bool ini_next(struct ini_line *line)
{
    const char *start = line->whole.end;
    if (!*start)
        return false;
    const char *stop = start + strcspn(start, "\r\n"), *end = stop;
    end += *end == '\r';
    end += *end == '\n';
    *line =
        (struct ini_line){.number = line->number + 1, .whole = {start, end}, .ending = {stop, end}};
    line->kind = split(span_trim((struct span){start, stop}), line);
    return true;
}

static const char *find_comment(struct span rest, enum ini_comments comments)
{
    for (const char *at = rest.start; at < rest.end; at++) {
        if (!is_comment_mark(*at))
            continue;
        if (at == rest.start || span_trim((struct span){rest.start, at}).end < at ||
            comments == INI_ANYWHERE || (comments == INI_LIST && *at == '#'))
            return at;
    }
    return rest.end;
}

bool ini_split_value(struct span rest, enum ini_comments comments, struct ini_value *out,
                     struct error *error)
{
    const struct quotes *quotes = opening_quote(rest);
    if (!quotes) {
        out->comment = (struct span){find_comment(rest, comments), rest.end};
        out->text = span_trim((struct span){rest.start, out->comment.start});
        return true;
    }
    const char *start = rest.start + strlen(quotes->open);
    const char *close = find((struct span){start, rest.end}, quotes->close);
    out->text = (struct span){start, close ? close : rest.end};
    out->comment =
        span_trim((struct span){close ? close + strlen(quotes->close) : rest.end, rest.end});
    if (!close)
        return error_set(error, ERROR_INVALID, "the closing quote is missing");
    if (!is_empty_or_comment(out->comment))
        return error_set(error, ERROR_INVALID, "only a comment may follow the closing quote");
    return true;
}

bool ini_is_quoted(struct span rest)
{
    struct ini_value value;
    return opening_quote(rest) && ini_split_value(rest, INI_AFTER_BLANK, &value, NULL);
}

bool ini_append_value(AVBPrint *text, const char *value, enum ini_comments comments)
{
    struct span whole = span_of(value);
    if (!opening_quote(whole) && span_length(span_trim(whole)) == span_length(whole) &&
        find_comment(whole, comments) == whole.end) {
        av_bprintf(text, "%s", value);
        return true;
    }
    for (int i = 0; i < COUNT_OF(quote_pairs); i++) {
        if (find(whole, quote_pairs[i].close))
            continue;
        av_bprintf(text, "%s%s%s", quote_pairs[i].open, value, quote_pairs[i].close);
        return true;
    }
    return false;
}

bool ini_append_setting(AVBPrint *text, const char *key, const char *value,
                        enum ini_comments comments)
{
    av_bprintf(text, "%s =%s", key, value[0] ? " " : "");
    bool fits = ini_append_value(text, value, comments);
    av_bprintf(text, "\n");
    return fits;
}
