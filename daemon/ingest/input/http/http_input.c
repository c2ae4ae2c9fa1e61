/* A camera at an http:// or https:// address. Its first bytes tell what it sends: MJPEG, one JPEG
 * picture a request, FLV, or an HLS playlist. */
#include "base/clock.h"
#include "daemon/ingest/input/custom_io.h"
#include "daemon/ingest/input/headers.h"
#include "daemon/ingest/input/http/hls.h"
#include "daemon/ingest/input/jpeg.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* Enough to follow a walker, and about what a camera's web server can make. */
static const double SNAPSHOT_INTERVAL_S = 0.2;

enum {
    TELLING_BYTES = 16,
    COMPLAINT_BYTES = 1024,
};

enum content {
    CONTENT_OTHER,
    CONTENT_MJPEG,
    CONTENT_SNAPSHOT,
    CONTENT_FLV,
    CONTENT_HLS,
};

struct http_input {
    struct http_client client;
    enum content content;
    double requested_s;
};

/* Types are often wrong, so the bytes decide. */
static enum content content_of(const char *body)
{
    if (av_strstart(body, "FLV", NULL))
        return CONTENT_FLV;
    if (av_strstart(body, "#EXTM3U", NULL))
        return CONTENT_HLS;
    body += strspn(body, " \t\r\n");
    if (av_strstart(body, "\xff\xd8", NULL))
        return CONTENT_SNAPSHOT;
    bool is_part = av_strstart(body, "--", NULL) || av_stristart(body, "Content-", NULL);
    return is_part ? CONTENT_MJPEG : CONTENT_OTHER;
}

/* A camera that takes its login in the query may refuse it with a status of success. */
static int explain_other_content(struct http_client *client)
{
    if (!client->input->address->login_in_query)
        return NETWORK_NOT_VIDEO;
    http_client_await(client, COMPLAINT_BYTES);
    struct span text = http_client_body(client);
    bool about_login = text_after(text, "login", NULL) || text_after(text, "password", NULL);
    return about_login ? AVERROR_HTTP_UNAUTHORIZED : NETWORK_NOT_VIDEO;
}

static int request_content(struct http_input *http)
{
    struct http_client *client = &http->client;
    const char *url = client->input->address->url;
    bool is_playlist = av_stristr(url_authority(url).path, ".m3u8") != NULL;
    http->requested_s = clock_monotonic_s();
    int status =
        http_client_get(client, (struct http_query){url, .may_leave_camera = !is_playlist});
    if (status < 0)
        return status;
    if (!client->input->playing)
        network_renew_limits(client->input);
    client->input->playing = true;
    http->content = CONTENT_MJPEG;
    if (text_after(header_find(http_client_headers(client), "Content-Type"), "multipart/", NULL))
        return 0;
    status = http_client_await(client, TELLING_BYTES);
    if (status < 0 && (status != AVERROR_EOF || client->body.len == 0))
        return status;
    http->content = content_of(client->body.str);
    return http->content ? 0 : explain_other_content(client);
}

static int request_snapshot(struct http_input *http)
{
    double rest_s;
    while ((rest_s = http->requested_s + SNAPSHOT_INTERVAL_S - clock_monotonic_s()) > 0) {
        usleep((useconds_t)(fmin(rest_s, NETWORK_WAIT_S) * 1e6));
        if (network_interrupted(http->client.input))
            return AVERROR_EXIT;
    }
    int status = request_content(http);
    return status < 0 || http->content == CONTENT_SNAPSHOT ? status : NETWORK_FORMAT_CHANGED;
}

static int read_jpeg(struct network_input *input, AVPacket *packet)
{
    struct http_input *http = input->state;
    struct http_client *client = &http->client;
    struct jpeg_search search = {0};
    size_t end;
    while (!(end = jpeg_find_end(&search, (uint8_t *)client->body.str, client->body.len))) {
        input->had_content |= client->body.len > 0 && !search.begun;
        int status = http_client_await(client, client->body.len + 1);
        if (status == AVERROR_EOF && http->content == CONTENT_SNAPSHOT) {
            end = client->body.len;
            if (search.begun) /* it lacks only its end marker */
                break;
            search = (struct jpeg_search){0};
            status = request_snapshot(http);
        }
        if (status < 0)
            return status;
    }
    int status = av_new_packet(packet, (int)(end - search.start));
    if (status >= 0)
        memcpy(packet->data, client->body.str + search.start, end - search.start);
    http_client_take(client, end);
    return status;
}

static int open_jpeg(struct network_input *input)
{
    AVStream *stream = avformat_new_stream(input->container, NULL);
    if (!stream)
        return AVERROR(ENOMEM);
    stream->codecpar->codec_type = AVMEDIA_TYPE_VIDEO;
    stream->codecpar->codec_id = AV_CODEC_ID_MJPEG;
    input->read = read_jpeg;
    return 0;
}

static int read_body(void *context, uint8_t *out, int size)
{
    struct http_client *client = context;
    int status = http_client_await(client, 1);
    if (status < 0)
        return status;
    size_t count = FFMIN((size_t)size, client->body.len);
    memcpy(out, client->body.str, count);
    http_client_take(client, count);
    return (int)count;
}

static int open_http(struct network_input *input)
{
    struct http_input *http = input->state = av_mallocz(sizeof *http);
    int status = http ? http_client_open(&http->client, input) : AVERROR(ENOMEM);
    if (status < 0 || (status = request_content(http)) < 0)
        return status;
    if (http->content == CONTENT_HLS)
        return hls_open(&http->client);
    if (http->content != CONTENT_FLV)
        return open_jpeg(input);
    input->io = custom_io_open(&http->client, read_body, NULL);
    return input->io ? network_open_demuxer(input, "flv", input->io, "", "") : AVERROR(ENOMEM);
}

static void close_http(struct network_input *input)
{
    struct http_input *http = input->state;
    http_client_close(&http->client);
    av_free(http);
}

static bool ping_http(struct network_input *input)
{
    struct http_client client = {0};
    bool answered = http_client_open(&client, input) >= 0 && http_client_ping(&client);
    http_client_close(&client);
    return answered;
}

const struct network_protocol http_protocol = {open_http, close_http, ping_http};
