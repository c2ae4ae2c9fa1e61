#include "daemon/ingest/input/http/client.h"

#include "daemon/ingest/input/headers.h"

#include <string.h>

enum {
    READ_BYTES = 128 << 10,
    MAX_HEADER_BYTES = 64 << 10,
};

struct span http_client_headers(const struct http_client *client)
{
    return (struct span){client->headers.str, client->headers.str + client->headers.len};
}

struct span http_client_body(const struct http_client *client)
{
    return (struct span){client->body.str, client->body.str + client->body.len};
}

/* As libcurl's callbacks answer: anything but `size` ends the transfer. */
static size_t keep(AVBPrint *buffer, const char *bytes, size_t size)
{
    av_bprint_append_data(buffer, bytes, (unsigned)size);
    if (av_bprint_is_complete(buffer))
        return size;
    av_bprint_clear(buffer);
    return 0;
}

static long reply_status(const struct http_client *client)
{
    long status = 0;
    curl_easy_getinfo(client->transfer, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t keep_header(char *line, size_t one, size_t size, void *context)
{
    struct http_client *client = context;
    client->has_head |= (line[0] == '\r' || line[0] == '\n') && reply_status(client) >= 200;
    return keep(&client->headers, line, one * size);
}

static size_t keep_body(char *bytes, size_t one, size_t size, void *context)
{
    struct http_client *client = context;
    client->input->bytes_received += (int64_t)(one * size);
    return keep(&client->body, bytes, one * size);
}

static int note_reached(void *context, char *peer_ip, char *own_ip, int peer_port, int own_port)
{
    (void)peer_ip, (void)own_ip, (void)peer_port, (void)own_port;
    struct network_input *input = context;
    input->reached = true;
    return CURL_PREREQFUNC_OK;
}

/* Some options guard the login, so none may be lost for want of memory. */
#define SET(option, value) (curl_easy_setopt(client->transfer, option, value) == CURLE_OK)

int http_client_open(struct http_client *client, struct network_input *input)
{
    client->input = input;
    av_bprint_init(&client->headers, 0, MAX_HEADER_BYTES);
    av_bprint_init(&client->body, 0, AV_BPRINT_SIZE_UNLIMITED);
    bool made =
        (client->transfers = curl_multi_init()) && (client->cookies = curl_share_init()) &&
        curl_share_setopt(client->cookies, CURLSHOPT_SHARE, CURL_LOCK_DATA_COOKIE) == CURLSHE_OK;
    return made ? 0 : AVERROR(ENOMEM);
}

static void end_transfer(struct http_client *client)
{
    if (client->transfer)
        curl_multi_remove_handle(client->transfers, client->transfer);
    curl_easy_cleanup(client->transfer);
}

/* A handle serves one request: on a second, libcurl 7.88 uses freed memory if the reply's first
 * header starts with a space. Connections stay in `transfers`. */
static bool renew_transfer(struct http_client *client)
{
    struct network_input *input = client->input;
    const struct address *address = input->address;
    end_transfer(client);
    return (client->transfer = curl_easy_init()) && SET(CURLOPT_SHARE, client->cookies) &&
           SET(CURLOPT_PROXY, "") && SET(CURLOPT_NOSIGNAL, 1L) &&
           SET(CURLOPT_USERAGENT, NETWORK_USER_AGENT) && SET(CURLOPT_COOKIEFILE, "") &&
           SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           SET(CURLOPT_BUFFERSIZE, (long)READ_BYTES) && SET(CURLOPT_HEADERFUNCTION, keep_header) &&
           SET(CURLOPT_HEADERDATA, client) && SET(CURLOPT_WRITEFUNCTION, keep_body) &&
           SET(CURLOPT_WRITEDATA, client) && SET(CURLOPT_PREREQFUNCTION, note_reached) &&
           SET(CURLOPT_PREREQDATA, input) &&
           SET(CURLOPT_SSL_VERIFYPEER, (long)address->tls_verify) &&
           SET(CURLOPT_SSL_VERIFYHOST, address->tls_verify ? 2L : 0L) &&
           (!address->ca_file[0] ||
            (SET(CURLOPT_CAINFO, address->ca_file) && SET(CURLOPT_CAPATH, NULL)));
}

static int status_of(const struct http_client *client, CURLcode result)
{
    long cause = 0;
    switch (result) {
    case CURLE_OK:
        return AVERROR_EOF;
    case CURLE_COULDNT_RESOLVE_HOST:
        return NETWORK_UNKNOWN_HOST;
    case CURLE_COULDNT_CONNECT:
        curl_easy_getinfo(client->transfer, CURLINFO_OS_ERRNO, &cause);
        return AVERROR(cause ? (int)cause : ECONNREFUSED);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return NETWORK_UNTRUSTED;
    case CURLE_URL_MALFORMAT:
        return NETWORK_BAD_URL;
    case CURLE_OUT_OF_MEMORY:
        return AVERROR(ENOMEM);
    default:
        return AVERROR(EIO);
    }
}

/* Waits for the camera once, and keeps what it sent. */
static int advance(struct http_client *client)
{
    struct network_input *input = client->input;
    if (client->end)
        return client->end;
    curl_off_t lookup_us = 0;
    curl_easy_getinfo(client->transfer, CURLINFO_NAMELOOKUP_TIME_T, &lookup_us);
    input->looking_up = !input->reached && !input->address->numeric && lookup_us == 0;
    if (network_interrupted(input))
        return AVERROR_EXIT;
    int count;
    if (curl_multi_poll(client->transfers, NULL, 0, (int)(NETWORK_WAIT_S * 1000), NULL) ||
        curl_multi_perform(client->transfers, &count))
        return AVERROR(ENOMEM);
    const CURLMsg *done = curl_multi_info_read(client->transfers, &count);
    if (done)
        client->end = status_of(client, done->data.result);
    return 0;
}

static bool set_login(struct http_client *client)
{
    struct login *login = &client->input->login;
    curl_slist_free_all(client->request_headers);
    client->request_headers = NULL;
    if (client->elsewhere || !login->challenge.scheme)
        return true;
    AVBPrint header;
    av_bprint_init(&header, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (login_authorize(login, "GET", url_authority(client->url).path, &header))
        client->request_headers = curl_slist_append(NULL, header.str);
    av_bprint_finalize(&header, NULL);
    return SET(CURLOPT_HTTPHEADER, client->request_headers) && client->request_headers;
}

/* Returns the reply's status. */
static int request(struct http_client *client, const char *range)
{
    av_bprint_clear(&client->headers);
    av_bprint_clear(&client->body);
    client->has_head = false;
    client->end = 0;
    /* Cookies know no ports, and may stand for the login. */
    if (!renew_transfer(client) || (client->elsewhere && !SET(CURLOPT_COOKIELIST, "ALL")) ||
        !set_login(client) || !SET(CURLOPT_URL, client->url) || !SET(CURLOPT_RANGE, range) ||
        curl_multi_add_handle(client->transfers, client->transfer))
        return AVERROR(ENOMEM);
    int status = 0;
    while (status == 0 && !client->has_head)
        status = advance(client);
    return status < 0 ? status : (int)reply_status(client);
}

/* `reference` may be relative to the last URL. The result is in libcurl's normal form, and has the
 * host that was compared with the camera's, whatever else another parser might read into it. */
static int move_to(struct http_client *client, const char *reference, bool may_leave_camera)
{
    struct network_input *input = client->input;
    CURLU *parts = curl_url();
    char *url = NULL;
    if (parts && client->url[0])
        curl_url_set(parts, CURLUPART_URL, client->url, 0);
    bool valid =
        parts &&
        !curl_url_set(parts, CURLUPART_URL, reference, CURLU_URLENCODE | CURLU_ALLOW_SPACE) &&
        !curl_url_set(parts, CURLUPART_FRAGMENT, NULL, 0) &&
        !curl_url_get(parts, CURLUPART_URL, &url, 0) && strlen(url) + 8 < sizeof client->url &&
        (av_strstart(url, "http://", NULL) || av_strstart(url, "https://", NULL));
    int status = valid ? 0 : NETWORK_BAD_URL;
    if (valid) {
        client->elsewhere = !address_same_peer(input->address, url, input->other_peer);
        if (client->elsewhere &&
            (!may_leave_camera || address_url_has_password(input->address, url)))
            status = NETWORK_REDIRECT;
        address_request_url(url, client->url, sizeof client->url);
    }
    curl_free(url);
    curl_url_cleanup(parts);
    return status;
}

static int follow_redirect(struct http_client *client, bool may_leave_camera)
{
    char location[ADDRESS_URL_SIZE];
    return span_copy(header_find(http_client_headers(client), "Location"), location,
                     sizeof location)
               ? move_to(client, location, may_leave_camera)
               : NETWORK_BAD_URL;
}

int http_client_get(struct http_client *client, struct http_query query)
{
    struct login *login = &client->input->login;
    int status = move_to(client, query.url, false);
    for (int redirects = 0; status >= 0 && (status = request(client, query.range)) >= 0;) {
        struct span headers = http_client_headers(client);
        if (client->elsewhere && (status == 401 || status == 403))
            return NETWORK_REDIRECT;
        if (status == 401 && login_challenged(login, headers))
            continue;
        if (status >= 400)
            return network_status_of(status);
        if (!client->elsewhere)
            login_passed(login, headers);
        if (status < 300)
            return query.range && status != 206 ? AVERROR_INVALIDDATA : 0;
        status = ++redirects > NETWORK_MAX_REDIRECTS
                     ? NETWORK_REDIRECT_LOOP
                     : follow_redirect(client, query.may_leave_camera);
    }
    return status;
}

bool http_client_ping(struct http_client *client)
{
    return move_to(client, client->input->address->url, false) >= 0 &&
           move_to(client, "/", false) >= 0 && request(client, NULL) >= 0;
}

int http_client_await(struct http_client *client, size_t size)
{
    int status = 0;
    while (status == 0 && client->body.len < size)
        status = advance(client);
    return status;
}

int http_client_await_all(struct http_client *client)
{
    int status = http_client_await(client, SIZE_MAX);
    return status == AVERROR_EOF ? 0 : status;
}

void http_client_take(struct http_client *client, size_t size)
{
    client->body.len -= (unsigned)size;
    memmove(client->body.str, client->body.str + size, client->body.len + 1);
}

void http_client_close(struct http_client *client)
{
    end_transfer(client);
    curl_multi_cleanup(client->transfers);
    curl_share_cleanup(client->cookies);
    curl_slist_free_all(client->request_headers);
    av_bprint_finalize(&client->headers, NULL);
    av_bprint_finalize(&client->body, NULL);
}
