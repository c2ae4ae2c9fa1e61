#include "daemon/onvif/endpoint.h"

#include "base/text.h"

#include <ctype.h>
#include <libavformat/avformat.h>
#include <stdio.h>
#include <string.h>

bool endpoint_parse(const char *url, struct endpoint *out)
{
    *out = (struct endpoint){0};
    const char *slashes = strstr(url, "://");
    if (!slashes || slashes != strchr(url, ':') || strlen(url) >= CONFIG_URL_SIZE)
        return false;
    for (const unsigned char *letter = (const unsigned char *)url; *letter; letter++)
        if (*letter == ' ' || iscntrl(*letter))
            return false;
    char host[sizeof out->host - 2];
    av_url_split(out->scheme, sizeof out->scheme, NULL, 0, host, sizeof host, &out->port, out->path,
                 sizeof out->path, url);
    snprintf(out->host, sizeof out->host, strchr(host, ':') ? "[%s]" : "%s", host);
    for (char *letter = out->scheme; *letter; letter++)
        *letter = av_tolower(*letter);
    if (out->port < 0)
        out->port = 0;
    return host[0] && out->port <= 65535;
}

int endpoint_port(const struct endpoint *endpoint)
{
    if (endpoint->port)
        return endpoint->port;
    return strcmp(endpoint->scheme, "https") == 0 ? 443 : 80;
}

bool endpoint_format(const struct endpoint *endpoint, char url[static CONFIG_URL_SIZE])
{
    char port[16] = "";
    if (endpoint->port)
        snprintf(port, sizeof port, ":%d", endpoint->port);
    return snprintf(url, CONFIG_URL_SIZE, "%s://%s%s%s", endpoint->scheme, endpoint->host, port,
                    endpoint->path) < CONFIG_URL_SIZE;
}
