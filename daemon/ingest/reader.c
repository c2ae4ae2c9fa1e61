/* A source's reader thread: connects, stamps and queues packets, and tries again. */
#include "base/clock.h"
#include "daemon/ingest/feed.h"
#include "daemon/ingest/ffmpeg_log.h"
#include "daemon/ingest/file_loop.h"
#include "daemon/ingest/stream_format.h"
#include "daemon/ingest/timeline.h"

#include <libavutil/random_seed.h>

#include <math.h>

enum {
    KEYFRAME_TIMEOUT_S = 150, /* smart codecs send one a minute, or one in two */
    LOGIN_RETRY_S = 600,      /* cameras lock an account after about five failures in a row */
};

struct reader {
    struct feed *feed;
    AVPacket *packet;
    struct timeline timeline;
    uint64_t connections;
    bool ever_joined;
};

struct connection {
    struct network_input network;
    struct file_loop loop;
    struct stream_format format;
    bool joined;       /* a usable keyframe has come */
    double keyframe_s; /* when the last one came, or else the first packet */
    double first_bare_keyframe_s;
    int suspect_packets;
    uint64_t frames_damaged; /* the camera's count at the last packet */
};

/* Until the deadline, a stop, or `*flag`. */
static void pause_until(struct feed *feed, double deadline_s, bool *flag)
{
    pthread_mutex_lock(&feed->mutex);
    while (!feed->stopped_s && !(flag && *flag) &&
           clock_wait_until(&feed->to_reader, &feed->mutex, deadline_s)) {
    }
    pthread_mutex_unlock(&feed->mutex);
}

/* Returns the packet's stream, or NULL. */
static const AVStream *read_packet(struct reader *reader, struct connection *connection,
                                   double *timestamp_s, struct error *error)
{
    AVPacket *packet = reader->packet;
    if (reader->feed->address.kind == ADDRESS_FILE) {
        if (!file_loop_read(&connection->loop, packet, error))
            return NULL;
        if (connection->loop.reopened)
            stream_format_clear(&connection->format);
        pause_until(reader->feed, connection->loop.due_s, NULL);
        *timestamp_s = connection->loop.timestamp_s;
        return connection->loop.file.stream;
    }
    if (!network_input_read(&connection->network, packet, error))
        return NULL;
    const AVStream *stream = connection->network.stream;
    *timestamp_s = timestamp_seconds(packet->pts, stream);
    if (stream->codecpar->codec_id == AV_CODEC_ID_MJPEG)
        packet->flags |= AV_PKT_FLAG_KEY;
    /* A picture ends when the next begins, so the loss was in this one or is in the next. */
    if (ffmpeg_log_take_signs() & FFMPEG_SIGN_LOSS)
        connection->suspect_packets = 2;
    if (connection->suspect_packets > 0) {
        connection->suspect_packets--;
        packet->flags |= AV_PKT_FLAG_CORRUPT;
    }
    return stream;
}

/* Leaves the key flag only on a packet that decoding can start at. */
static bool examine_keyframe(struct connection *connection, const AVStream *stream,
                             AVPacket *packet, double now_s, struct error *error)
{
    if (stream_format_update(&connection->format, stream, packet) < 0)
        return error_no_memory(error);
    const AVCodecParameters *format = connection->format.current;
    if (stream_format_is_complete(&connection->format))
        return format->width == 0 || video_size_check(format->width, format->height, error);
    packet->flags &= ~AV_PKT_FLAG_KEY;
    if (!connection->first_bare_keyframe_s)
        connection->first_bare_keyframe_s = now_s;
    if (now_s - connection->first_bare_keyframe_s < NETWORK_TIMEOUT_S / 2.0)
        return true;
    if (format->codec_id == AV_CODEC_ID_MJPEG)
        return error_set(error, ERROR_INVALID,
                         "the parts of the stream are not JPEG pictures; check the path in url");
    if (format->extradata_size > 0)
        return stream_format_undecodable(format, error);
    return error_set(error, ERROR_INVALID,
                     "the keyframes come without parameter sets (SPS and PPS); restart the "
                     "camera, or choose another of its streams");
}

static bool wait_for_keyframe(struct reader *reader, struct connection *connection, double now_s,
                              struct error *error)
{
    if (now_s - connection->keyframe_s < KEYFRAME_TIMEOUT_S)
        return true;
    return error_set(error, ERROR_UNAVAILABLE,
                     "%s sent no keyframe for %d s; shorten its keyframe (I-frame) interval",
                     reader->feed->address.peer, KEYFRAME_TIMEOUT_S);
}

static bool deliver(struct reader *reader, struct connection *connection, double timestamp_s,
                    double now_s, struct error *error)
{
    struct feed *feed = reader->feed;
    AVPacket *packet = reader->packet;
    struct packet_times times = timeline_stamp(&reader->timeline, timestamp_s, now_s);
    packet->pts = times.pts_us;
    packet->dts = times.dts_us;
    packet->duration = 0;
    packet->time_base = AV_TIME_BASE_Q;
    struct tapped_packet tapped = {
        .packet = packet,
        .format = packet->flags & AV_PKT_FLAG_KEY ? connection->format.current : NULL,
        .first = !connection->joined};
    pthread_mutex_lock(&feed->tap_mutex);
    if (feed->tap.receive)
        feed->tap.receive(feed->tap.context, &tapped);
    pthread_mutex_unlock(&feed->tap_mutex);

    struct queued_packet *item = queued_packet_create(packet, tapped.format);
    if (!item)
        return error_no_memory(error);
    item->arrival_s = now_s;
    item->fps = reader->timeline.fps;
    item->connection = reader->connections;
    pthread_mutex_lock(&feed->mutex);
    feed->status.reconnects += tapped.first && reader->ever_joined;
    feed->status.bytes_received += (uint64_t)item->packet->size;
    feed->status.fps = reader->timeline.fps;
    packet_queue_push(&feed->queue, item);
    bool blind =
        feed->queue.needs_keyframe || feed->status.frames_damaged > connection->frames_damaged;
    connection->frames_damaged = feed->status.frames_damaged;
    pthread_mutex_unlock(&feed->mutex);
    pthread_cond_signal(&feed->to_camera);
    connection->joined = reader->ever_joined = true;
    if (tapped.format)
        connection->keyframe_s = now_s;
    /* Some cameras send a keyframe only to a new viewer, and a loss would blind them for good. */
    return !blind || wait_for_keyframe(reader, connection, now_s, error);
}

static bool pass_packet(struct reader *reader, struct connection *connection, struct error *error)
{
    struct feed *feed = reader->feed;
    AVPacket *packet = reader->packet;
    double timestamp_s;
    const AVStream *stream = read_packet(reader, connection, &timestamp_s, error);
    if (!stream)
        return false;
    double now_s = clock_monotonic_s();
    if (!connection->keyframe_s) {
        connection->keyframe_s = now_s;
        pthread_mutex_lock(&feed->mutex);
        feed_set_state(feed, CAMERA_WAITING_KEYFRAME, NULL);
        pthread_mutex_unlock(&feed->mutex);
    }
    if ((packet->flags & AV_PKT_FLAG_KEY) &&
        !examine_keyframe(connection, stream, packet, now_s, error))
        return false;
    if (!connection->joined && !(packet->flags & AV_PKT_FLAG_KEY))
        return wait_for_keyframe(reader, connection, now_s, error);
    return deliver(reader, connection, timestamp_s, now_s, error);
}

static bool open_connection(struct reader *reader, struct connection *connection,
                            struct error *error)
{
    struct feed *feed = reader->feed;
    if (!reader->packet && !(reader->packet = av_packet_alloc()))
        return error_no_memory(error);
    *error = feed->address_error;
    if (error->kind || feed->address.kind == ADDRESS_FILE)
        return !error->kind;
    pthread_mutex_lock(&feed->mutex);
    feed->opening_since_s = clock_monotonic_s();
    pthread_mutex_unlock(&feed->mutex);
    bool opened = network_input_open(&connection->network, error);
    pthread_mutex_lock(&feed->mutex);
    feed->opening_since_s = 0;
    pthread_mutex_unlock(&feed->mutex);
    return opened;
}

/* Runs one connection to its end, and returns the state in which that leaves the camera. */
static enum camera_state run_connection(struct reader *reader, double *outage_start_s)
{
    struct feed *feed = reader->feed;
    struct connection connection = {.network = {.address = &feed->address,
                                                .options = &feed->options,
                                                .cancelled = &feed->cancelled},
                                    .loop.path = feed->address.url};
    struct error error;
    timeline_restart(&reader->timeline);
    bool working = open_connection(reader, &connection, &error);
    while (working && !feed->cancelled)
        working = pass_packet(reader, &connection, &error);

    enum camera_state state =
        connection.network.login_refused ? CAMERA_AUTH_FAILED : CAMERA_OFFLINE;
    pthread_mutex_lock(&feed->mutex);
    if (feed->status.state == CAMERA_ONLINE)
        *outage_start_s = clock_monotonic_s();
    feed->connection = 0;
    feed->status.fps = 0;
    if (!feed->stopped_s)
        feed_set_state(feed, state, feed->cancelled ? feed->rejection.message : error.message);
    pthread_cond_signal(&feed->to_camera);
    pthread_mutex_unlock(&feed->mutex);

    network_input_close(&connection.network);
    file_loop_close(&connection.loop);
    stream_format_clear(&connection.format);
    return state;
}

/* A twentieth of the outage so far, and uneven, so that cameras that failed together spread out. */
static double retry_delay_s(double outage_s)
{
    return av_clipd(outage_s / 20, 0.5, 15) * (0.75 + av_get_random_seed() % 256 / 1024.0);
}

static bool begin_connection(struct reader *reader)
{
    struct feed *feed = reader->feed;
    pthread_mutex_lock(&feed->mutex);
    bool running = !feed->stopped_s;
    feed->cancelled = !running;
    feed->retry = false;
    feed->connection = ++reader->connections;
    pthread_mutex_unlock(&feed->mutex);
    return running;
}

void *reader_run(void *context)
{
    struct feed *feed = context;
    struct reader reader = {.feed = feed};
    pthread_setname_np(pthread_self(), "reader");
    ffmpeg_log_set_camera(feed->name, &feed->address);

    double outage_start_s = clock_monotonic_s();
    while (begin_connection(&reader)) {
        bool refused = run_connection(&reader, &outage_start_s) == CAMERA_AUTH_FAILED;
        double now_s = clock_monotonic_s();
        pause_until(feed, now_s + (refused ? LOGIN_RETRY_S : retry_delay_s(now_s - outage_start_s)),
                    &feed->retry);
    }
    av_packet_free(&reader.packet);
    ffmpeg_log_set_camera(NULL, NULL);

    pthread_mutex_lock(&feed->mutex);
    feed->reader_done = true;
    bool abandoned = feed->abandoned;
    pthread_cond_signal(&feed->to_camera);
    pthread_mutex_unlock(&feed->mutex);
    if (abandoned)
        feed_destroy(feed);
    return NULL;
}
