#include "daemon/ingest/input/address.h"

#include <libavformat/avformat.h>
#include <libavutil/avstring.h>

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const struct scheme {
    const char *name;
    enum address_kind kind;
    bool tls;
    int port;
} schemes[] = {
    {"rtsp", ADDRESS_RTSP, false, 554},
    {"rtsps", ADDRESS_RTSP, true, 322},
    {"http", ADDRESS_HTTP, false, 80},
    {"https", ADDRESS_HTTP, true, 443},
};

struct url_parts {
    const struct scheme *scheme; /* NULL when it is none of ours */
    char login[CONFIG_URL_SIZE];
    char host[CONFIG_TEXT_SIZE], peer[CONFIG_TEXT_SIZE + 16];
    int port;
    const char *from_host; /* the rest of the URL after the login */
    const char *path;      /* with the query */
};

static void split(const char *url, struct url_parts *parts)
{
    char name[16], *host = parts->host;
    int port;
    av_url_split(name, sizeof name, parts->login, sizeof parts->login, host, sizeof parts->host,
                 &port, NULL, 0, url);
    const char *slashes = strstr(url, "://");
    const char *authority = slashes ? slashes + 3 : url;
    parts->path = authority + strcspn(authority, "/?#");
    const char *at = memrchr(authority, '@', (size_t)(parts->path - authority));
    parts->from_host = at ? at + 1 : authority;
    parts->scheme = NULL;
    for (size_t i = 0; slashes && i < FF_ARRAY_ELEMS(schemes); i++)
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
        bool plain = isalnum(*letter) || strchr("-._~!$&'()*,;=", *letter);
        av_strlcatf(out, size, plain ? "%c" : "%%%02X", *letter);
    }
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

    char login[4 * CONFIG_TEXT_SIZE] = ""; /* as much as FFmpeg's HTTP client keeps */
    if (address->has_login) {
        append_encoded(login, sizeof login, username);
        av_strlcat(login, ":", sizeof login);
        append_encoded(login, sizeof login, address->password);
    }
    size_t limit = sizeof login - 2;
    if (strlen(login) > limit)
        return error_set(error, ERROR_INVALID,
                         "the username and password are too long: %zu bytes fit, and most symbols "
                         "count as three; choose a shorter password",
                         limit);
    snprintf(address->url, sizeof address->url, "%s://%s%s%s", parts.scheme->name, login,
             address->has_login ? "@" : "", parts.from_host);
    return true;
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
    struct url_parts parts;
    split(address->url, &parts);
    hide_words(text, parts.login);
    hide(text, address->password, strlen(address->password));
    hide_words(text, parts.path);
    char decoded[CONFIG_URL_SIZE];
    av_strlcpy(decoded, parts.path, sizeof decoded);
    percent_decode(decoded);
    hide_words(text, decoded);
}
