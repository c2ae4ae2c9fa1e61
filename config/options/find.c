/* Looks up sections and keys, and says what was probably meant; declared in options.h. */
#include "config/options/options.h"

#include <ctype.h>
#include <string.h>

/* Finds a misspelt name, or one word of a longer name: "user", "height". */
static const char *nearest(struct span typed, const char *const *names, int count)
{
    size_t length = span_length(typed);
    int best_distance = length < 5 ? 2 : length < 10 ? 3 : 4;
    const char *best = NULL, *containing = NULL;
    for (int i = 0; i < count; i++) {
        int distance = span_distance(typed, names[i]);
        if (distance < best_distance) {
            best_distance = distance;
            best = names[i];
        }
        if (!containing && length >= 3 && memmem(names[i], strlen(names[i]), typed.start, length))
            containing = names[i];
    }
    return best ? best : containing;
}

/* False for a URL or a password typed in a key's place, which a message must not repeat. */
static bool looks_like_a_key(struct span word)
{
    for (const char *at = word.start; at < word.end; at++)
        if (!islower((unsigned char)*at) && *at != '_')
            return false;
    return span_length(word) > 0 && span_length(word) <= 32;
}

/* In a file, a stray piece of a password can stand where a key should, and it may be any word. So
 * there the line's number has to point at the mistake. */
static bool unknown(const char *what, struct span typed, bool from_file, const char *place,
                    const char *const *names, int count, struct error *error)
{
    const char *meant = nearest(typed, names, count);
    char text[sizeof error->message] = "";
    av_strlcatf(text, sizeof text, "unknown %s", what);
    if (!from_file && looks_like_a_key(typed))
        av_strlcatf(text, sizeof text, " '%.*s'", (int)span_length(typed), typed.start);
    if (meant)
        return error_set(error, ERROR_INVALID, "%s%s; did you mean '%s'?", text, place, meant);
    av_strlcatf(text, sizeof text, "%s; expected ", place);
    text_append_choices(text, sizeof text, names, count);
    return error_set(error, ERROR_INVALID, "%s", text);
}

bool section_find(struct span word, unsigned sections, enum section *out, struct error *error)
{
    const char *names[SECTION_COUNT];
    int count = 0;
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        if (!(sections >> section & 1))
            continue;
        if (span_is(word, section_names[section])) {
            *out = section;
            return true;
        }
        names[count++] = section_names[section];
    }
    unknown("section", word, true, "", names, count, error);
    return false;
}

static const struct config_option *find(enum section section, struct span key, bool from_file,
                                        struct error *error)
{
    const char *names[OPTIONS_MAX];
    int count = 0;
    EACH_OPTION (option, 1U << section) {
        if (span_is(key, option->key))
            return option;
        names[count++] = option->key;
    }
    unsigned homes = 0;
    const char *spelling = NULL;
    EACH_OPTION (option, ~0U) {
        if (span_is(key, option->key)) {
            homes |= option->sections;
            spelling = option->key;
        }
    }
    if (spelling) {
        char list[128] = "";
        for (int i = 0; i < SECTION_COUNT; i++)
            if (homes >> i & 1)
                av_strlcatf(list, sizeof list, "%s[%s]", list[0] ? " or " : "", section_names[i]);
        error_set(error, ERROR_INVALID, "'%s' is not a key of [%s]; it belongs in %s", spelling,
                  section_names[section], list);
        return NULL;
    }
    char place[32];
    snprintf(place, sizeof place, " in [%s]", section_names[section]);
    unknown("key", key, from_file, place, names, count, error);
    return NULL;
}

const struct config_option *option_find(enum section section, struct span key, struct error *error)
{
    return find(section, key, false, error);
}

const struct config_option *option_find_in_file(enum section section, struct span key,
                                                struct error *error)
{
    return find(section, key, true, error);
}
