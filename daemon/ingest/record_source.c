#include "daemon/ingest/record_source.h"

#include "config/values/addresses.h"

#include <libavutil/avstring.h>

#include <stdio.h>
#include <string.h>

static bool names_one_server(const struct camera_settings *settings)
{
    struct address address;
    char peer[sizeof address.peer];
    return address_init(&address, settings, NULL) &&
           address_same_peer(&address, settings->record_url, peer);
}

struct source *record_source_start(const struct camera_settings *settings, struct packet_tap tap,
                                   struct error *error)
{
    const char *url = settings->url, *record_url = settings->record_url;
    struct url_authority first = url_authority(url), second = url_authority(record_url);
    struct camera_settings own = *settings;
    av_strlcpy(own.url, record_url, sizeof own.url);
    if (memchr(second.login, ':', (size_t)(second.host - second.login)))
        own.username[0] = own.password[0] = '\0';
    else if (second.login == second.host && names_one_server(settings))
        snprintf(own.url, sizeof own.url, "%.*s%s", (int)(first.host - url), url, second.host);
    return source_start(&(struct source_params){&own, tap, .is_record_url = true}, error);
}
