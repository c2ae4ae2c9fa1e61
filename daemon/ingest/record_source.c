#include "daemon/ingest/record_source.h"

#include <libavutil/avstring.h>

#include <stdio.h>
#include <string.h>

/* SCHEME://LOGIN@SERVER/PATH; of a file's path, all three are its start. */
struct authority {
    const char *login, *server, *path;
};

static struct authority find_authority(const char *url)
{
    const char *slashes = strstr(url, "://");
    if (!slashes)
        return (struct authority){url, url, url};
    const char *login = slashes + 3, *path = login + strcspn(login, "/?#");
    const char *at = memrchr(login, '@', (size_t)(path - login));
    return (struct authority){login, at ? at + 1 : login, path};
}

static bool same_text(const char *a, const char *a_end, const char *b, const char *b_end)
{
    return a_end - a == b_end - b && av_strncasecmp(a, b, (size_t)(a_end - a)) == 0;
}

struct source *record_source_start(const struct camera_settings *settings, struct packet_tap tap,
                                   struct error *error)
{
    const char *url = settings->url, *record_url = settings->record_url;
    struct authority first = find_authority(url), second = find_authority(record_url);
    struct camera_settings own = *settings;
    av_strlcpy(own.url, record_url, sizeof own.url);
    if (memchr(second.login, ':', (size_t)(second.server - second.login))) {
        own.username[0] = own.password[0] = '\0';
    } else if (second.login == second.server &&
               same_text(url, first.login, record_url, second.login) &&
               same_text(first.server, first.path, second.server, second.path)) {
        snprintf(own.url, sizeof own.url, "%.*s%s", (int)(first.server - url), url, second.server);
    }
    return source_start(&(struct source_params){&own, tap, .is_record_url = true}, error);
}
