#include "api/http/stream.h"

#include "api/http/scope.h"

#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 32 << 10
};

bool stream_pause(const struct stream *stream, double duration_s)
{
    struct pollfd closed = {.fd = stream->socket, .events = POLLRDHUP};
    return poll(&closed, 1, ceil(fmax(duration_s, 0) * 1000)) <= 0;
}

static bool is_still_allowed(struct stream *stream)
{
    struct server *server = stream->server;
    return tokens_identify(&server->tokens, stream->token, clock_wall_s(), &stream->caller) &&
           (!stream->camera[0] ||
            scope_takes(&server->cameras, stream->caller.cameras, stream->camera));
}

static bool refill(struct stream *stream)
{
    struct server *server = stream->server;
    AVBPrint *piece = &stream->pending;
    av_bprint_clear(piece);
    stream->sent_size = 0;
    bool open = true;
    /* Returning nothing would make libmicrohttpd call again at once, and spin. */
    while (open && piece->len == 0) {
        bool overdue = clock_monotonic_s() - stream->written_s >= server->limits.heartbeat_s;
        open = stream_pause(stream, 0) && stream->produce(stream, piece, overdue) &&
               av_bprint_is_complete(piece) && is_still_allowed(stream);
    }
    stream->written_s = clock_monotonic_s();
    return open;
}

static ssize_t read_stream(void *state, uint64_t position, char *out, size_t capacity)
{
    (void)position;
    struct stream *stream = state;
    if (stream->sent_size == stream->pending.len && !refill(stream))
        return stream->unfinished ? MHD_CONTENT_READER_END_WITH_ERROR
                                  : MHD_CONTENT_READER_END_OF_STREAM;
    size_t size = stream->pending.len - stream->sent_size;
    if (size > capacity)
        size = capacity;
    memcpy(out, stream->pending.str + stream->sent_size, size);
    stream->sent_size += size;
    return size;
}

static void free_stream(void *state)
{
    struct stream *stream = state;
    if (stream->release)
        stream->release(stream);
    av_bprint_finalize(&stream->pending, NULL);
    free(stream);
}

bool reply_stream(struct request *request, struct stream *stream, const char *type,
                  struct error *error)
{
    stream->server = request->server;
    stream->socket = request->connection->socket;
    stream->written_s = clock_monotonic_s();
    av_bprint_init(&stream->pending, 0, AV_BPRINT_SIZE_UNLIMITED);
    stream->caller = request->caller;
    snprintf(stream->camera, sizeof stream->camera, "%s", request->camera ? request->camera : "");
    memcpy(stream->token, request->token, TOKEN_SIZE);
    /* Only the proxy knows when its user signs out, so the client has to come through it again. */
    if (strcmp(request->caller.actor.via, "proxy") == 0 &&
        !tokens_sign_media(&request->server->tokens, &request->caller,
                           (int64_t)request->now_s + MEDIA_TOKEN_LIFE_S, stream->token, error)) {
        free_stream(stream);
        return false;
    }
    /* A slow client should skip frames, not fall megabytes behind in the kernel's buffer. */
    setsockopt(stream->socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){2 * BLOCK_BYTES},
               sizeof(int));
    /* Unanswered heartbeats end the connection after this long instead of a quarter of an hour. */
    setsockopt(stream->socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){60000}, sizeof(int));
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_stream, stream, free_stream);
    if (!response)
        free_stream(stream);
    if (!reply_response(request, response, type, MHD_SIZE_UNKNOWN, error))
        return false;
    reply_header(request, "Connection", "close");
    reply_header(request, "X-Accel-Buffering", "no");
    return true;
}
