/* Where a camera is, how to connect and how to log in. */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "config/values/addresses.h"

enum {
    ADDRESS_URL_SIZE = CONFIG_URL_SIZE + 6 * CONFIG_TEXT_SIZE
};

enum address_kind {
    ADDRESS_FILE,
    ADDRESS_RTSP,
    ADDRESS_HTTP,
    ADDRESS_RTMP,
};

struct address {
    enum address_kind kind;
    enum transport_choice transport;
    bool tls, tls_verify;
    bool numeric; /* the host is an IP address */
    bool has_login;
    bool login_in_query;
    /* Or a file's path. Only RTMP's has the login in front, as FFmpeg takes it nowhere else. */
    char url[ADDRESS_URL_SIZE];
    char peer[CONFIG_TEXT_SIZE + 16]; /* host:port, safe to show */
    char ca_file[CONFIG_PATH_SIZE];
    char host[CONFIG_TEXT_SIZE];
    int port;
    char username[CONFIG_URL_SIZE], password[CONFIG_URL_SIZE]; /* not encoded */
};

/* A login in the settings wins over one in the URL. It replaces {username} and {password} in the
 * path and the query. Fails on what would be cut short. */
bool address_init(struct address *address, const struct camera_settings *settings,
                  struct error *error);

bool address_uses_udp(const struct address *address);

/* Whether `url` has a usual key for one in its query, or repeats what {password} stood for. */
bool address_url_has_password(const struct address *address, const char *url);

/* `url`, whose scheme must be a camera's, with its port and without a login. */
void address_request_url(const char *url, char *out, size_t size);

/* Whether `url` has the same scheme, host and port. Its own host:port goes to `peer`. */
bool address_same_peer(const struct address *address, const char *url,
                       char peer[static CONFIG_TEXT_SIZE + 16]);

/* Overwrites with stars the login, and every part of the path and query. */
void address_scrub(const struct address *address, char *text);
