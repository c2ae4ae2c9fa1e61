#include "daemon/setup/candidate.h"

#include "base/file.h"
#include "config/values/addresses.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <iconv.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

static const struct config_option *camera_option(const char *key)
{
    return option_find(SECTION_CAMERA, span_of(key), NULL);
}

static bool set_decoded(struct candidate *candidate, const char *key, struct span text,
                        struct error *error)
{
    if (!span_length(text) || candidate_key(candidate, key))
        return true;
    char *value = curl_easy_unescape(NULL, text.start, (int)span_length(text), NULL);
    bool set = value ? candidate_set_key(candidate, key, value, error) : error_no_memory(error);
    curl_free(value);
    return set;
}

static bool take_login(struct candidate *candidate, const char *url, struct error *error)
{
    struct url_authority authority = url_authority(url);
    if (authority.host == authority.login)
        return true;
    const char *login = authority.login, *at = authority.host - 1;
    const char *colon = memchr(login, ':', at - login);
    return set_decoded(candidate, "username", (struct span){login, colon ? colon : at}, error) &&
           set_decoded(candidate, "password", (struct span){colon ? colon + 1 : at, at}, error);
}

static bool names_onvif_service(const struct endpoint *address)
{
    const char *path = address->path;
    return av_match_name(address->scheme, "http,https") &&
           (strlen(path) <= 1 || strcasestr(path, "device_service") ||
            (av_stristart(path, "/onvif/", NULL) && !strpbrk(path, ".?") &&
             !strcasestr(path, "snap")));
}

bool candidate_set_address(struct candidate *candidate, const char *text, struct error *error)
{
    char typed[CONFIG_URL_SIZE], url[CONFIG_URL_SIZE];
    const char *scheme = strstr(text, "://") ? "" : "http://";
    bool bare_ipv6 = inet_pton(AF_INET6, text, &(struct in6_addr){0}) == 1;
    if ((size_t)snprintf(typed, sizeof typed, bare_ipv6 ? "%s[%s]" : "%s%s", scheme, text) >=
        sizeof typed)
        return error_set(error, ERROR_INVALID, "the address is longer than %d bytes",
                         CONFIG_URL_SIZE - 1);
    const struct config_option *option = camera_option("url");
    struct error cause = {0};
    if (!parse_url(typed, option->choices, option->choice_count, url, sizeof url, &cause) ||
        !endpoint_parse(url, &candidate->address))
        return error_set(error, ERROR_INVALID, "the address: %s",
                         *scheme || !cause.kind ? "expected HOST, HOST:PORT or a URL"
                                                : cause.message);
    candidate->is_stream = !names_onvif_service(&candidate->address);
    if (candidate->is_stream && *scheme)
        return error_set(error, ERROR_INVALID,
                         "the address has a path but no scheme; start it with rtsp:// or http://");
    return take_login(candidate, url, error);
}

bool candidate_set(struct candidate *candidate, const struct config_option *option,
                   const char *value, const char *origin, struct error *error)
{
    struct camera_settings parsed;
    camera_settings_init(&parsed);
    if (option->type == OPTION_URL && !strstr(value, "://"))
        return error_set(error, ERROR_INVALID, "%s: expected a URL", option->key);
    if (!option_parse(option, value, origin, &parsed, error))
        return false;
    const char *key = option->type == OPTION_SECRET_FILE ? "password" : option->key;
    if (option->type >= OPTION_TEXT)
        value = (const char *)&parsed + option->offset;
    char absolute[PATH_MAX];
    if (option->type == OPTION_PATH && value[0] && !(value = realpath(value, absolute)))
        return error_set(error, ERROR_INVALID, "%s: cannot read the file: %m", key);
    return av_dict_set(&candidate->keys, key, value, 0) >= 0 || error_no_memory(error);
}

bool candidate_set_key(struct candidate *candidate, const char *key, const char *value,
                       struct error *error)
{
    return candidate_set(candidate, camera_option(key), value, NULL, error);
}

const char *candidate_key(const struct candidate *candidate, const char *key)
{
    const AVDictionaryEntry *entry = av_dict_get(candidate->keys, key, NULL, 0);
    return entry ? entry->value : NULL;
}

bool candidate_settings(const struct candidate *candidate, const struct camera_settings *defaults,
                        struct camera_settings *out, struct error *error)
{
    *out = *defaults;
    EACH_OPTION (option, IN_CAMERA) {
        const char *value = candidate_key(candidate, option->key);
        if (value && !option_parse(option, value, NULL, out, error))
            return false;
    }
    return true;
}

/* "Süd" becomes "Sud", and what has no such spelling '?'. */
static void transliterate(const char *text, char *out, size_t size)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(locale);
    iconv_t converter = iconv_open("ASCII//TRANSLIT", "UTF-8");
    size_t left = strlen(text), room = size - 1;
    if ((intptr_t)converter != -1) {
        iconv(converter, (char **)&text, &left, &out, &room);
        iconv_close(converter);
    }
    *out = '\0';
    uselocale(before);
    if (locale)
        freelocale(locale);
}

/* Its words in lower case, joined by '-'. */
static void make_slug(const char *text, char out[static NAME_SIZE])
{
    int length = 0;
    for (; *text && length < NAME_SIZE - 1; text++) {
        char letter = (char)av_tolower(*text);
        if (av_isdigit(letter) || (letter >= 'a' && letter <= 'z') || letter == '_')
            out[length++] = letter;
        else if (length && out[length - 1] != '-' && letter != '\'')
            out[length++] = '-';
    }
    out[length - (length && out[length - 1] == '-')] = '\0';
}

bool candidate_file_name(const struct candidate *candidate, char out[static NAME_SIZE])
{
    const char *name = candidate_key(candidate, "name");
    if (name && name_check(name, NULL))
        return span_copy(span_of(name), out, NAME_SIZE);
    char ascii[4 * DISPLAY_NAME_SIZE];
    transliterate(name ? name : "", ascii, sizeof ascii);
    make_slug(ascii, out);
    if (out[0] && !strchr(ascii, '?'))
        return true;
    make_slug(candidate->address.host, out);
    if (!out[0])
        av_strlcpy(out, "camera", NAME_SIZE);
    return false;
}

bool candidate_copy(struct candidate *out, const struct candidate *original, struct error *error)
{
    *out = *original;
    out->keys = NULL;
    return av_dict_copy(&out->keys, original->keys, 0) >= 0 || error_no_memory(error);
}

void candidate_clear(struct candidate *candidate)
{
    av_dict_free(&candidate->keys);
}
