#include "config/values/lists.h"

#include "base/names.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

#define PATTERNS_EXPECTED                                                                  \
    "names of letters, digits, '-' and '_', with commas between; '*' stands for any text " \
    "and '?' for one character"

enum {
    ITEM_SIZE = 256
};

bool list_next(const char **list, char *item, size_t size)
{
    int length = (int)strcspn(*list, "\n");
    snprintf(item, size, "%.*s", length, *list);
    *list += length + ((*list)[length] == '\n');
    return length > 0;
}

void list_format(const char *list, char *text, size_t size)
{
    text[0] = '\0';
    for (char item[ITEM_SIZE]; list_next(&list, item, sizeof item);)
        av_strlcatf(text, size, "%s%s", text[0] ? ", " : "", item);
}

static bool append_item(char *list, size_t size, struct span item, struct error *error)
{
    return av_strlcatf(list, size, "%.*s\n", (int)span_length(item), item.start) < size ||
           error_set(error, ERROR_TOO_LARGE, "expected at most %zu bytes", size - 2);
}

/* Takes the text up to one of the `separators` off the front of `rest`, passing over empty items.
 */
static bool take_item(struct span *rest, const char *separators, struct span *item)
{
    while (rest->start < rest->end) {
        const char *end = rest->start;
        while (end < rest->end && !strchr(separators, *end))
            end++;
        *item = span_trim((struct span){rest->start, end});
        rest->start = end + (end < rest->end);
        if (span_length(*item))
            return true;
    }
    return false;
}

static bool made_of(struct span text, const char *alphabet)
{
    return span_length(text) > 0 && strspn(text.start, alphabet) >= span_length(text);
}

bool parse_words(const char *text, bool (*valid)(struct span word), const char *expected, char *out,
                 size_t size, struct error *error)
{
    out[0] = '\0';
    for (struct span rest = span_of(text), item; take_item(&rest, ",; \t", &item);) {
        if (!valid(item))
            return error_set(error, ERROR_INVALID, "expected %s", expected);
        if (!append_item(out, size, item, error))
            return false;
    }
    return true;
}

static bool is_pattern(struct span word)
{
    return made_of(word, LETTERS_AND_DIGITS "-_*?") && span_length(word) < NAME_SIZE;
}

bool parse_patterns(const char *text, char *out, size_t size, struct error *error)
{
    return parse_words(text, is_pattern, PATTERNS_EXPECTED, out, size, error);
}

bool patterns_match(const char *patterns, const char *name)
{
    bool matched = !patterns[0];
    for (char pattern[NAME_SIZE]; !matched && list_next(&patterns, pattern, sizeof pattern);)
        matched = name[0] && fnmatch(pattern, name, 0) == 0;
    return matched;
}

static bool is_tag(struct span word)
{
    char name[NAME_SIZE];
    return span_copy(word, name, sizeof name) && name_check(name, NULL);
}

bool parse_tags(const char *text, char *out, size_t size, struct error *error)
{
    return parse_words(text, is_tag, "words of a-z, A-Z, 0-9, '-' and '_', with commas between",
                       out, size, error);
}

static bool is_camera_choice(struct span word)
{
    av_stristart(word.start, "tag:", &word.start);
    return is_pattern(word);
}

bool parse_cameras(const char *text, char *out, size_t size, struct error *error)
{
    return parse_words(text, is_camera_choice, PATTERNS_EXPECTED ", and tag:NAME for a tag", out,
                       size, error);
}

static bool has_tag(const char *tags, const char *pattern)
{
    for (char tag[NAME_SIZE]; list_next(&tags, tag, sizeof tag);)
        if (fnmatch(pattern, tag, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

bool cameras_match(const char *list, const char *name, const char *tags)
{
    bool matched = !list[0];
    const char *tag;
    for (char item[ITEM_SIZE]; !matched && list_next(&list, item, sizeof item);)
        matched =
            av_stristart(item, "tag:", &tag) ? has_tag(tags, tag) : patterns_match(item, name);
    return matched;
}

static bool is_mailbox(struct span address)
{
    const char *at = memchr(address.start, '@', span_length(address));
    return at && span_length(address) < ITEM_SIZE - 2 &&
           made_of((struct span){address.start, at}, LETTERS_AND_DIGITS ".!$%&'*+-/=?^_`{|}~") &&
           made_of((struct span){at + 1, address.end}, LETTERS_AND_DIGITS ".-");
}

bool parse_mailboxes(const char *text, char *out, size_t size, struct error *error)
{
    out[0] = '\0';
    for (struct span rest = span_of(text), item, address; take_item(&rest, ",;", &item);) {
        const char *bracket = memchr(item.start, '<', span_length(item));
        /* What stands before the bracket is a name, unless it is another address. */
        if (bracket && item.end[-1] == '>' && !memchr(item.start, '@', bracket - item.start))
            item = (struct span){bracket + 1, item.end - 1};
        while (take_item(&item, " \t", &address)) {
            if (!is_mailbox(address))
                return error_set(error, ERROR_INVALID,
                                 "expected ASCII addresses such as ann@example.org, with commas "
                                 "between");
            if (!append_item(out, size, address, error))
                return false;
        }
    }
    return true;
}

bool parse_header(const char *text, char *out, size_t size, struct error *error)
{
    const char *colon = strchr(text, ':');
    struct span name = {text, colon ? colon : text};
    if (!made_of(name, LETTERS_AND_DIGITS "-_.") || at_end(colon + 1))
        return error_set(error, ERROR_INVALID,
                         "expected NAME: VALUE, such as Authorization: Bearer TOKEN");
    if (span_is(name, "content_type") || span_is(name, "content_length"))
        return error_set(error, ERROR_INVALID,
                         "vigil sets this header itself; a template's type is its content_type");
    return append_item(out, size, span_of(text), error);
}
