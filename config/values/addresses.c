#include "config/values/addresses.h"

#include "base/text.h"
#include "config/values/values.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

bool parse_listen_address(const char *text, struct listen_address *out, struct error *error)
{
    const char *colon = strrchr(text, ':');
    struct span host = colon ? span_trim((struct span){text, colon}) : span_of("localhost");
    int family = AF_INET;
    if (span_is(host, "localhost")) {
        host = span_of("127.0.0.1");
    } else if (span_length(host) >= 2 && host.start[0] == '[' && host.end[-1] == ']') {
        host = (struct span){host.start + 1, host.end - 1};
        family = AF_INET6;
    }
    struct listen_address address = {0};
    struct in6_addr binary;
    int64_t port;
    if (!span_copy(host, address.host, sizeof address.host) ||
        inet_pton(family, address.host, &binary) != 1 ||
        !parse_integer(colon ? colon + 1 : text, 0, 65535, &port, NULL))
        return error_set(error, ERROR_INVALID,
                         "expected an IP address and a port up to 65535, such as 127.0.0.1:8470, "
                         "0.0.0.0:8470 or [::1]:8470");
    address.port = port;
    *out = address;
    return true;
}

bool listen_address_is_loopback(const struct listen_address *address)
{
    struct in6_addr binary;
    if (inet_pton(AF_INET6, address->host, &binary) == 1)
        return IN6_IS_ADDR_LOOPBACK(&binary);
    return strncmp(address->host, "127.", 4) == 0;
}

struct url_authority url_authority(const char *url)
{
    const char *slashes = strstr(url, "://");
    if (!slashes)
        return (struct url_authority){url, url, url};
    const char *login = slashes + 3, *path = login + strcspn(login, "/?#");
    const char *at = memrchr(login, '@', (size_t)(path - login));
    return (struct url_authority){login, at ? at + 1 : login, path};
}

static bool check_authority(struct url_authority authority, struct error *error)
{
    const char *host = authority.host, *end = authority.path;
    bool has_login = host > authority.login;
    const char *bracket = *host == '[' ? memchr(host, ']', end - host) : NULL;
    const char *after = bracket ? bracket : host;
    const char *colon = memchr(after, ':', end - after);
    const char *cursor = colon ? colon + 1 : end;
    int port = 1;
    bool port_ok = !colon || (scan_digits(&cursor, 1, 5, &port) && cursor == end);
    bool ok = port_ok && port >= 1 && port <= 65535 && host != (colon ? colon : end);
    /* In "user:12/34@host" the password would be taken for a port and a path, and in
     * "user:a@b/c@host" for a host, which is logged and looked up. */
    const char *later_at = strchr(end, '@');
    if (later_at && (!ok || memchr(end, '#', later_at - end) ||
                     ((has_login || colon) && !memchr(host, '.', end - host) && !bracket)))
        return error_set(error, ERROR_INVALID,
                         "a password in a URL cannot hold '/', '?' or '#' as they are; move the "
                         "login to the username and password keys, or write a later '@' as %%40");
    if (!ok)
        return error_set(error, ERROR_INVALID,
                         "expected a host after the scheme, and any port from 1 to 65535");
    return true;
}

/* Cameras' own pages show 192.168.001.010. The system would read that as octal: another host. */
static void drop_leading_zeros(char *host)
{
    const char *rest = host;
    int parts[4];
    for (int i = 0; i < COUNT_OF(parts); i++)
        if ((i > 0 && *rest++ != '.') || !scan_digits(&rest, 1, 3, &parts[i]))
            return;
    if (!strchr(":/?#", *rest))
        return;
    char plain[INET_ADDRSTRLEN];
    int length =
        snprintf(plain, sizeof plain, "%d.%d.%d.%d", parts[0], parts[1], parts[2], parts[3]);
    memmove(mempcpy(host, plain, length), rest, strlen(rest) + 1);
}

bool parse_url(const char *text, const char *const *schemes, int scheme_count, char *out,
               size_t size, struct error *error)
{
    struct url_authority authority = url_authority(text);
    for (int i = 0; i < scheme_count; i++) {
        if (!scan_literal(&text, schemes[i]))
            continue;
        if (strpbrk(text, " \t"))
            return error_set(error, ERROR_INVALID, "a URL cannot hold a blank; write it as %%20");
        if (!check_authority(authority, error))
            return false;
        if ((size_t)snprintf(out, size, "%s%s", schemes[i], text) >= size)
            return error_set(error, ERROR_TOO_LARGE, "expected at most %zu bytes", size - 1);
        drop_leading_zeros(out + (url_authority(out).host - out));
        return true;
    }
    char list[128] = "";
    text_append_choices(list, sizeof list, schemes, scheme_count);
    return error_set(error, ERROR_INVALID, "expected a URL that starts with %s", list);
}
