/* Thousands of RTSP cameras on loopback, for little CPU time. tests/bench/fleet.py runs it.
 *
 *     bench_cameras PORT NAME FPS [NAME FPS]...
 *
 * NAME.sdp describes a stream. NAME.rtp holds its pictures, each as its size in 32 bits and then
 * its packets as they go over TCP. rtsp://127.0.0.1:PORT/NAME/OFFSET plays that in a loop, at the
 * place that the Unix time plus OFFSET seconds gives, so a viewer joins anywhere in a GOP. */
#include "base/clock.h"

#include <libavutil/common.h>
#include <libavutil/file.h>
#include <libavutil/intreadwrite.h>

#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_STREAMS = 8,
    MAX_PICTURES = 10000,
    REQUEST_BYTES = 2048,
    SIZE_BYTES = 4,
    FRAMING_BYTES = 4, /* before each RTP packet */
    RTP_CLOCK_HZ = 90000,
};

struct served_stream {
    const char *name;
    double fps;
    uint8_t *description;
    size_t description_bytes, largest_bytes;
    int count;
    const uint8_t *pictures[MAX_PICTURES];
};

struct viewer {
    int socket;
    const struct served_stream *stream;
    double offset_s;
    uint16_t sequence;
};

static struct served_stream streams[MAX_STREAMS];
static int stream_count;

static bool map_file(const char *name, const char *ending, uint8_t **data, size_t *bytes)
{
    char path[256];
    snprintf(path, sizeof path, "%s.%s", name, ending);
    return av_file_map(path, data, bytes, 0, NULL) >= 0;
}

static bool load_stream(struct served_stream *stream)
{
    uint8_t *data;
    size_t bytes;
    if (!map_file(stream->name, "sdp", &stream->description, &stream->description_bytes) ||
        !map_file(stream->name, "rtp", &data, &bytes))
        return false;
    for (size_t at = 0; at < bytes && stream->count < MAX_PICTURES;) {
        stream->pictures[stream->count++] = data + at;
        stream->largest_bytes = FFMAX(stream->largest_bytes, AV_RB32(data + at));
        at += SIZE_BYTES + AV_RB32(data + at);
    }
    return stream->count > 0;
}

static void choose_stream(struct viewer *viewer, const char *url)
{
    const char *path = strchr(url + strlen("rtsp://"), '/');
    for (int i = 0; path && i < stream_count; i++) {
        size_t length = strlen(streams[i].name);
        if (strncmp(path + 1, streams[i].name, length) == 0 && path[1 + length] == '/') {
            viewer->stream = &streams[i];
            viewer->offset_s = strtod(path + 2 + length, NULL);
        }
    }
}

/* Answers one request, which must have come in one piece. False after the last. */
static bool answer(struct viewer *viewer, const char *request)
{
    const char *url = strstr(request, "rtsp://"), *number = strstr(request, "CSeq:");
    if (!url || !number)
        return true; /* a receiver report */
    if (!viewer->stream)
        choose_stream(viewer, url);
    if (!viewer->stream)
        return false;
    int body_bytes = strstr(request, "DESCRIBE ") ? (int)viewer->stream->description_bytes : 0;
    char reply[REQUEST_BYTES];
    int bytes = snprintf(reply, sizeof reply,
                         "RTSP/1.0 200 OK\r\nCSeq: %ld\r\nSession: 1\r\n"
                         "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                         "Content-Length: %d\r\n\r\n%.*s",
                         strtol(number + strlen("CSeq:"), NULL, 10), body_bytes, body_bytes,
                         (const char *)viewer->stream->description);
    return send(viewer->socket, reply, bytes, MSG_NOSIGNAL) == bytes &&
           !strstr(request, "TEARDOWN ");
}

static bool send_picture(struct viewer *viewer, int64_t number, uint8_t *buffer)
{
    const struct served_stream *stream = viewer->stream;
    const uint8_t *picture = stream->pictures[number % stream->count];
    size_t bytes = AV_RB32(picture);
    memcpy(buffer, picture + SIZE_BYTES, bytes);
    uint32_t timestamp = (uint32_t)llround((double)number * RTP_CLOCK_HZ / stream->fps);
    for (size_t at = 0; at < bytes; at += FRAMING_BYTES + AV_RB16(buffer + at + 2)) {
        AV_WB16(buffer + at + FRAMING_BYTES + 2, viewer->sequence);
        AV_WB32(buffer + at + FRAMING_BYTES + 4, timestamp);
        viewer->sequence++;
    }
    return send(viewer->socket, buffer, bytes, MSG_NOSIGNAL) == (ssize_t)bytes;
}

static bool take_request(struct viewer *viewer, int flags, char request[REQUEST_BYTES])
{
    ssize_t bytes = recv(viewer->socket, request, REQUEST_BYTES - 1, flags);
    request[FFMAX(bytes, 0)] = '\0';
    return bytes > 0 ? answer(viewer, request) : bytes < 0 && flags == MSG_DONTWAIT;
}

static void play(struct viewer *viewer)
{
    const int pictures_between_requests = 5;
    double fps = viewer->stream->fps;
    char request[REQUEST_BYTES];
    uint8_t *buffer = malloc(viewer->stream->largest_bytes);
    for (int64_t number = (int64_t)ceil((clock_wall_s() + viewer->offset_s) * fps); buffer;
         number++) {
        struct timespec due = clock_timespec((double)number / fps - viewer->offset_s);
        clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &due, NULL);
        if (!send_picture(viewer, number, buffer) || (number % pictures_between_requests == 0 &&
                                                      !take_request(viewer, MSG_DONTWAIT, request)))
            break;
    }
    free(buffer);
}

static void *serve(void *argument)
{
    struct viewer *viewer = argument;
    char request[REQUEST_BYTES];
    bool open;
    do {
        open = take_request(viewer, 0, request);
    } while (open && !strstr(request, "PLAY "));
    if (open)
        play(viewer);
    close(viewer->socket);
    free(viewer);
    return NULL;
}

static int listen_on(int port)
{
    const int on = 1;
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    bool ok = listener >= 0 &&
              setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
              setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
              bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(listener, SOMAXCONN) == 0;
    return ok ? listener : -1;
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc % 2 || argc > 2 + 2 * MAX_STREAMS) {
        fprintf(stderr, "usage: bench_cameras PORT NAME FPS [NAME FPS]...\n");
        return 2;
    }
    for (int i = 2; i < argc; i += 2) {
        struct served_stream *stream = &streams[stream_count++];
        stream->name = argv[i];
        stream->fps = strtod(argv[i + 1], NULL);
        if (!load_stream(stream))
            return 1;
    }
    int listener = listen_on((int)strtol(argv[1], NULL, 10));
    for (int connection; listener >= 0 && (connection = accept(listener, NULL, NULL)) >= 0;) {
        pthread_t thread;
        struct viewer *viewer = calloc(1, sizeof *viewer);
        if (!viewer)
            break;
        viewer->socket = connection;
        if (pthread_create(&thread, NULL, serve, viewer) != 0) {
            free(viewer);
            break;
        }
        pthread_detach(thread);
    }
    perror("bench_cameras");
    return 1;
}
