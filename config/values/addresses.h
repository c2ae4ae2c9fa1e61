/* Where to listen and what to connect to. Messages never repeat the text. */
#pragma once

#include "config/settings.h"

#include <stddef.h>

/* "127.0.0.1:8470", "[::]:8470", "localhost:8470", or a port alone for loopback. */
bool parse_listen_address(const char *text, struct listen_address *out, struct error *error);
bool listen_address_is_loopback(const struct listen_address *address);

/* Where the parts of SCHEME://LOGIN@HOST:PORT/PATH begin. Without a login, `login` is `host`. Of a
 * file's path, all three are its start. */
struct url_authority {
    const char *login, *host, *path;
};

struct url_authority url_authority(const char *url);

/* Checks the scheme (each of `schemes` ends in "://"), the host and the port, and copies the URL
 * with its scheme in lower case, and an IPv4 address without leading zeros. */
bool parse_url(const char *text, const char *const *schemes, int scheme_count, char *out,
               size_t size, struct error *error);
