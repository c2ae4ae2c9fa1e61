/* GET requests to a camera through libcurl, one at a time, whose replies can be read as they come.
 *
 * The login goes only to the camera's own scheme, host and port, and no proxy is used. Failures are
 * FFmpeg's error codes, or those of network_input.h. */
#pragma once

#include "daemon/ingest/input/network_input.h"

#include <curl/curl.h>

/* Starts zeroed. */
struct http_client {
    /* Of the last reply. */
    char url[ADDRESS_URL_SIZE]; /* after any redirects */
    bool elsewhere;             /* that is not on the camera */
    AVBPrint headers;
    AVBPrint body; /* what has come and was not taken */

    struct network_input *input;
    CURLM *transfers;
    CURLSH *cookies;
    CURL *transfer;
    struct curl_slist *request_headers;
    bool has_head;
    int end; /* 0 while the reply goes on, then AVERROR_EOF or an error */
};

struct http_query {
    const char *url;
    const char *range;     /* "FIRST-LAST" in bytes, or NULL */
    bool may_leave_camera; /* by a redirect, which is then followed without the login */
};

/* Close it whatever the outcome. */
int http_client_open(struct http_client *client, struct network_input *input);

/* Abandons the last reply, and returns once the headers of a successful one have come. */
int http_client_get(struct http_client *client, struct http_query query);

/* Whether a request for "/" gets a reply of any status. Answers no challenge. */
bool http_client_ping(struct http_client *client);

/* Waits until `body` holds `size` bytes. AVERROR_EOF if the reply ends sooner. */
int http_client_await(struct http_client *client, size_t size);

/* Waits for the end of the reply. */
int http_client_await_all(struct http_client *client);

/* Removes bytes from the front of `body`. */
void http_client_take(struct http_client *client, size_t size);

struct span http_client_headers(const struct http_client *client);
struct span http_client_body(const struct http_client *client);

void http_client_close(struct http_client *client);
