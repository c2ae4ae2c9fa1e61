/* A URL in its parts, so that one which a camera reports can be moved to the host that the user
 * named. */
#pragma once

#include "config/settings.h"

enum {
    RTSP_PORT = 554
};

struct endpoint {
    char scheme[16];             /* in lower case */
    char host[CONFIG_TEXT_SIZE]; /* an IPv6 address has its brackets */
    int port;                    /* 0 when the URL names none */
    char path[CONFIG_URL_SIZE];  /* with the query */
};

/* Leaves out any login. False unless it has a scheme and a host, and no blanks. */
bool endpoint_parse(const char *url, struct endpoint *out);

/* Of a service: the port that is named, or else that of http or https. */
int endpoint_port(const struct endpoint *endpoint);

/* False when it does not fit. */
bool endpoint_format(const struct endpoint *endpoint, char url[static CONFIG_URL_SIZE]);
