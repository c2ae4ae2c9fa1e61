#include "daemon/ingest/input/address.h"

#include <libavformat/avformat.h>
#include <libavutil/avstring.h>

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* FFmpeg's RTMP client cuts these short without a word. */
enum {
    RTMP_MAX_LOGIN_BYTES = 49, /* each of the two */
    RTMP_MAX_PATH_BYTES = 700, /* leaves room for the host */
};

static const struct scheme {
    const char *name;
    enum address_kind kind;
    bool tls;
    int port;
} schemes[] = {
    {"rtsp", ADDRESS_RTSP, false, 554},  {"rtsps", ADDRESS_RTSP, true, 322},
    {"http", ADDRESS_HTTP, false, 80},   {"https", ADDRESS_HTTP, true, 443},
    {"rtmp", ADDRESS_RTMP, false, 1935}, {"rtmps", ADDRESS_RTMP, true, 443},
};

struct url_parts {
    const struct scheme *scheme; /* NULL when it is none of ours */
    char login[CONFIG_URL_SIZE];
    char host[CONFIG_TEXT_SIZE], peer[CONFIG_TEXT_SIZE + 16];
    int port;
    const char *from_host; /* the rest of the URL after the login */
    const char *path;      /* with the query */
};

/* An IP address has many spellings, and libcurl and cameras' redirects each choose their own. */
static void respell_host(char host[static CONFIG_TEXT_SIZE])
{
    struct in_addr v4;
    if (inet_aton(host, &v4)) {
        inet_ntop(AF_INET, &v4, host, CONFIG_TEXT_SIZE);
        return;
    }
    char typed[CONFIG_TEXT_SIZE], *zone = typed;
    av_strlcpy(typed, host, sizeof typed);
    struct in6_addr v6;
    if (inet_pton(AF_INET6, strsep(&zone, "%"), &v6) != 1)
        return;
    inet_ntop(AF_INET6, &v6, host, CONFIG_TEXT_SIZE);
    if (zone) /* whose '%' may be encoded as %25 */
        av_strlcatf(host, CONFIG_TEXT_SIZE, "%%%s",
                    av_strstart(zone, "25", NULL) ? zone + 2 : zone);
}

static void split(const char *url, struct url_parts *parts)
{
    char name[16], *host = parts->host;
    int port;
    av_url_split(name, sizeof name, parts->login, sizeof parts->login, host, sizeof parts->host,
                 &port, NULL, 0, url);
    respell_host(host);
    struct url_authority authority = url_authority(url);
    parts->from_host = authority.host;
    parts->path = authority.path;
    parts->scheme = NULL;
    for (size_t i = 0; authority.login > url && i < FF_ARRAY_ELEMS(schemes); i++)
        if (strcmp(name, schemes[i].name) == 0)
            parts->scheme = &schemes[i];
    if (port < 0 && parts->scheme)
        port = parts->scheme->port;
    parts->port = port;
    snprintf(parts->peer, sizeof parts->peer, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
}

static void percent_decode(char *text)
{
    char *out = text;
    for (; *text; text++) {
        if (text[0] == '%' && av_isxdigit(text[1]) && av_isxdigit(text[2])) {
            *out++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        } else {
            *out++ = *text;
        }
    }
    *out = '\0';
}

static void append_encoded(char *out, size_t size, const char *text)
{
    for (const unsigned char *letter = (const unsigned char *)text; *letter; letter++) {
        bool plain = isalnum(*letter) || strchr("-._~!$'()*,", *letter);
        av_strlcatf(out, size, plain ? "%c" : "%%%02X", *letter);
    }
}

static bool query_has_password(const char *url)
{
    static const char *const keys[] = {"password=", "passwd=", "pass=", "pwd=", "loginpas="};
    const char *query = strchr(url, '?');
    for (size_t i = 0; query && i < FF_ARRAY_ELEMS(keys); i++)
        if (av_stristr(query, keys[i]))
            return true;
    return false;
}

bool address_url_has_password(const struct address *address, const char *url)
{
    if (query_has_password(url))
        return true;
    if (!address->login_in_query || !address->password[0])
        return false;
    char decoded[ADDRESS_URL_SIZE];
    av_strlcpy(decoded, url, sizeof decoded);
    /* A URL inside another's query is encoded once more. */
    for (size_t before = SIZE_MAX; strlen(decoded) < before; percent_decode(decoded)) {
        if (strstr(decoded, address->password))
            return true;
        before = strlen(decoded);
    }
    return false;
}

static bool append_path(struct address *address, const char *path, struct error *error)
{
    char *url = address->url;
    size_t size = sizeof address->url;
    while (*path) {
        if (av_strstart(path, "{username}", &path))
            append_encoded(url, size, address->username);
        else if (av_strstart(path, "{password}", &path))
            append_encoded(url, size, address->password);
        else
            av_strlcatf(url, size, "%c", *path++);
    }
    size_t limit = address->kind == ADDRESS_RTMP ? RTMP_MAX_PATH_BYTES : CONFIG_URL_SIZE;
    return strlen(url_authority(url).path) <= limit ||
           error_set(error, ERROR_INVALID, "the path in url is longer than %zu bytes", limit);
}

static bool append_rtmp_login(struct address *address, struct error *error)
{
    const char *username = address->username, *password = address->password;
    if (strlen(username) > RTMP_MAX_LOGIN_BYTES || strlen(password) > RTMP_MAX_LOGIN_BYTES ||
        strpbrk(username, "/?#:") || strpbrk(password, "/?#"))
        return error_set(error, ERROR_INVALID,
                         "RTMP's own login takes at most %d bytes each for username and password, "
                         "and no '/', '?' or '#'; most cameras want it in the query, as in "
                         "?user={username}&password={password}",
                         RTMP_MAX_LOGIN_BYTES);
    av_strlcatf(address->url, sizeof address->url, "%s:%s@", username, password);
    return true;
}

bool address_init(struct address *address, const struct camera_settings *settings,
                  struct error *error)
{
    struct url_parts parts;
    split(settings->url, &parts);
    *address = (struct address){.kind = ADDRESS_FILE};
    if (!parts.scheme) {
        av_strlcpy(address->url, settings->url, sizeof address->url);
        return true;
    }
    address->kind = parts.scheme->kind;
    address->tls = parts.scheme->tls;
    address->transport = settings->transport;
    address->tls_verify = settings->tls_verify;
    av_strlcpy(address->ca_file, settings->ca_file, sizeof address->ca_file);
    address->numeric = parts.peer[0] == '[' || !parts.peer[strspn(parts.peer, "0123456789.:")];
    av_strlcpy(address->peer, parts.peer, sizeof address->peer);
    av_strlcpy(address->host, parts.host, sizeof address->host);
    address->port = parts.port;

    char *password = parts.login + strcspn(parts.login, ":");
    if (*password)
        *password++ = '\0';
    percent_decode(parts.login);
    percent_decode(password);
    const char *username = settings->username[0] ? settings->username : parts.login;
    av_strlcpy(address->password, settings->password[0] ? settings->password : password,
               sizeof address->password);
    av_strlcpy(address->username, username, sizeof address->username);
    address->has_login = username[0] || address->password[0];

    address->login_in_query = strstr(parts.path, "{password}") || query_has_password(parts.path);

    snprintf(address->url, sizeof address->url, "%s://", parts.scheme->name);
    if (address->kind == ADDRESS_RTMP && address->has_login && !address->login_in_query &&
        !append_rtmp_login(address, error))
        return false;
    av_strlcatf(address->url, sizeof address->url, "%.*s", (int)(parts.path - parts.from_host),
                parts.from_host);
    return append_path(address, parts.path, error);
}

bool address_uses_udp(const struct address *address)
{
    return address->kind == ADDRESS_RTSP && address->transport == TRANSPORT_UDP && !address->tls;
}

void address_request_url(const char *url, char *out, size_t size)
{
    struct url_parts parts;
    split(url, &parts);
    snprintf(out, size, "%s://%s%s", parts.scheme->name, parts.peer, parts.path);
}

bool address_same_peer(const struct address *address, const char *url,
                       char peer[static CONFIG_TEXT_SIZE + 16])
{
    struct url_parts parts;
    split(url, &parts);
    av_strlcpy(peer, parts.peer, sizeof parts.peer);
    return parts.scheme && parts.scheme->kind == address->kind &&
           parts.scheme->tls == address->tls && av_strcasecmp(parts.peer, address->peer) == 0;
}

static void hide(char *text, const char *secret, size_t length)
{
    for (char *found = text; length && (found = memmem(found, strlen(found), secret, length));
         found += length)
        memset(found, '*', length);
}

/* Hides `secrets` as a whole, and then each word of it that is long enough to be one. */
static void hide_words(char *text, const char *secrets)
{
    if (strlen(secrets) > 1)
        hide(text, secrets, strlen(secrets));
    while (*secrets) {
        size_t length = strcspn(secrets, "/?#&=;:");
        if (length >= 4)
            hide(text, secrets, length);
        secrets += length + (secrets[length] != '\0');
    }
}

void address_scrub(const struct address *address, char *text)
{
    if (address->kind == ADDRESS_FILE)
        return;
    const char *path = url_authority(address->url).path;
    hide_words(text, path);
    hide(text, address->password, strlen(address->password));
    hide_words(text, address->username);
    char decoded[ADDRESS_URL_SIZE];
    av_strlcpy(decoded, path, sizeof decoded);
    percent_decode(decoded);
    hide_words(text, decoded);
}
