/* A source's thread: connects, stamps and queues packets, and tries again. */
#include "base/clock.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "daemon/ingest/input/orientation_message.h"
#include "daemon/ingest/input/source.h"
#include "daemon/ingest/input/stream_format.h"
#include "daemon/ingest/input/timeline.h"
#include "daemon/ingest/input/video_file.h"
#include "daemon/log.h"

#include <libavutil/random_seed.h>

#include <math.h>

enum {
    KEYFRAME_TIMEOUT_S = 150, /* smart codecs send one a minute, or one in two */
    LOGIN_RETRY_S = 600,      /* cameras lock an account after about five failures in a row */
    /* So a refusal that may be passing gets one early attempt. With record_url that makes four. */
    EARLY_LOGIN_RETRY_S = 40,
    PING_INTERVAL_S = 15,
    VIDEO_START_S = 20, /* a camera's server may be up this long before its video is */
};

/* A longer hole in a file, or a longer pause of ours, is not played in real time. */
static const double MAX_GAP_S = 5;

/* Segments are played a little faster than any camera's clock runs, so that no delay builds up.
 * When one is published a little late, what follows is played that much later. */
static const double SEGMENT_SPEED = 1.002, SEGMENT_LATE_S = 0.1;
/* So long a wait for the playlist to grow is no hiccup of this machine's. */
static const double LIVE_EDGE_WAIT_S = 0.5;

/* What goes on from one connection to the next. */
struct source_past {
    struct timeline timeline;
    double outage_start_s;
    bool has_worked;
    int refusals; /* of the login, since the last video */
    bool has_answered_ping, has_ignored_ping;
};

struct source_connection {
    struct source *source;
    uint64_t number;
    struct timeline *timeline;
    AVPacket *packet; /* the one just read, */
    const AVStream *stream;
    double timestamp_s; /* and the camera's time for it, or NAN */

    struct network_input network;
    struct video_file file;
    double due_s, last_decode_s; /* of the last paced packet: when to deliver it, and its dts */
    double postponed_s;          /* by segments that were published late */
    bool warned_of_cut;

    struct stream_format format;
    struct vision_orientation orientation;
    bool joined;       /* a usable keyframe has come */
    double keyframe_s; /* when the last one came, or else the first packet */
    double first_bare_keyframe_s;
    int suspect_packets;
    uint64_t frames_damaged; /* the camera's count at the last packet */
};

/* Until the deadline, a stop, or `*flag`. */
static void pause_until(struct source *source, double deadline_s, bool *flag)
{
    pthread_mutex_lock(&source->mutex);
    while (!source->stopped_s && !(flag && *flag) &&
           clock_wait_until(&source->to_thread, &source->mutex, deadline_s)) {
    }
    pthread_mutex_unlock(&source->mutex);
}

static double seconds_of(int64_t timestamp, const AVStream *stream)
{
    return timestamp == AV_NOPTS_VALUE ? NAN : (double)timestamp * av_q2d(stream->time_base);
}

/* Makes the packet due after the last one, and returns by how much. `usual_step_s` stands in where
 * its timestamp is of no use. */
static double advance_due(struct source_connection *connection, double usual_step_s, double speed)
{
    double decode_s = seconds_of(connection->packet->dts, connection->stream);
    if (isnan(decode_s) && connection->network.comes_in_segments)
        decode_s = connection->timestamp_s;
    double step_s = decode_s - connection->last_decode_s;
    connection->last_decode_s = decode_s;
    step_s = (step_s > 0 && step_s < MAX_GAP_S ? step_s : usual_step_s) / speed;
    connection->due_s += step_s;
    return step_s;
}

static void pace_file(struct source_connection *connection)
{
    advance_due(connection, 1 / av_q2d(connection->file.rate), 1);
    double now_s = clock_monotonic_s();
    if (connection->due_s < now_s - MAX_GAP_S)
        connection->due_s = now_s;
    pause_until(connection->source, connection->due_s, NULL);
}

/* Waits until the packet, whose reading began at `asked_s`, is due. What a download or a stall held
 * up is overdue, and so reaches the queue in a burst, as it does from any other camera. */
static void pace_segment(struct source_connection *connection, double asked_s)
{
    struct network_input *network = &connection->network;
    double now_s = clock_monotonic_s(), published_s = now_s - network->download_s;
    network->download_s = 0;
    bool first = !connection->due_s;
    double gained_s = advance_due(connection, 0, SEGMENT_SPEED) * (SEGMENT_SPEED - 1);
    connection->postponed_s = fmax(connection->postponed_s - gained_s, 0);
    if (first)
        connection->due_s = now_s;
    /* Still overdue with nothing left to fetch: the rest is video that the server has lost. */
    if (published_s - asked_s > LIVE_EDGE_WAIT_S && connection->due_s < asked_s - SEGMENT_LATE_S) {
        connection->due_s = asked_s;
        connection->postponed_s = 0;
    }
    double late_s = published_s - connection->due_s;
    if (published_s - asked_s > SEGMENT_LATE_S && late_s > 0 &&
        connection->postponed_s + late_s <= network->extra_wait_s + LIVE_EDGE_WAIT_S) {
        connection->due_s += late_s;
        connection->postponed_s += late_s;
    }
    pause_until(connection->source, connection->due_s, NULL);
}

/* Plays the file over and over, in real time. */
static bool read_file(struct source_connection *connection, struct error *error)
{
    struct video_file *file = &connection->file;
    const char *path = connection->source->address.url;
    int status = file->container ? video_file_read(file, connection->packet) : AVERROR_EOF;
    if (status == AVERROR_EOF) {
        if (!connection->warned_of_cut && !video_file_check_whole(file, path, error)) {
            log_warning("%s", error->message);
            connection->warned_of_cut = true;
        }
        stream_format_clear(&connection->format); /* the file may have been replaced */
        if (!video_file_reopen(file, path, error))
            return false;
        status = video_file_read(file, connection->packet);
    }
    if (status < 0)
        return error_set(error, ERROR_FAILED, "cannot read %s: %s", path, av_err2str(status));
    connection->stream = file->stream;
    connection->timestamp_s = file->clock.time_s;
    pace_file(connection);
    return true;
}

static bool read_network(struct source_connection *connection, struct error *error)
{
    AVPacket *packet = connection->packet;
    const struct timeline *timeline = connection->timeline;
    /* Reading late would distort the times of a camera whose timestamps are of no use. */
    connection->network.frame_interval_s =
        timeline->trusted && timeline->fps > 0 ? 1 / timeline->fps : 0;
    connection->network.unhurried = connection->source->unhurried;
    double asked_s = clock_monotonic_s();
    if (!network_input_read(&connection->network, packet, error))
        return false;
    connection->stream = connection->network.stream;
    connection->timestamp_s = seconds_of(packet->pts, connection->stream);
    if (connection->network.comes_in_segments)
        pace_segment(connection, asked_s);
    if (connection->stream->codecpar->codec_id == AV_CODEC_ID_MJPEG)
        packet->flags |= AV_PKT_FLAG_KEY;
    /* A picture ends when the next begins, so the loss was in this one or is in the next. */
    if (ffmpeg_log_take_signs() & FFMPEG_SIGN_LOSS)
        connection->suspect_packets = 2;
    if (connection->suspect_packets > 0) {
        connection->suspect_packets--;
        packet->flags |= AV_PKT_FLAG_CORRUPT;
    }
    return true;
}

/* Leaves the key flag only on a packet that decoding can start at. */
static bool examine_keyframe(struct source_connection *connection, double now_s,
                             struct error *error)
{
    AVPacket *packet = connection->packet;
    if (stream_format_update(&connection->format, connection->stream, packet) < 0)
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
        return error_set(error, ERROR_INVALID, NOT_JPEG_MESSAGE);
    if (format->extradata_size > 0)
        return stream_format_undecodable(format, error);
    return error_set(error, ERROR_INVALID,
                     "the keyframes come without parameter sets (SPS and PPS); restart the "
                     "camera, or choose another of its streams");
}

static bool wait_for_keyframe(const struct source_connection *connection, double now_s,
                              struct error *error)
{
    if (now_s - connection->keyframe_s < KEYFRAME_TIMEOUT_S)
        return true;
    return error_set(error, ERROR_UNAVAILABLE,
                     "%s sent no keyframe for %d s; shorten its keyframe (I-frame) interval",
                     connection->source->address.peer, KEYFRAME_TIMEOUT_S);
}

static bool enqueue(struct source_connection *connection, AVCodecParameters *format, double now_s,
                    struct error *error)
{
    struct source *source = connection->source;
    struct queued_packet *item =
        queued_packet_copy(&(struct queued_packet){.packet = connection->packet,
                                                   .format = format,
                                                   .time_s = (double)connection->packet->pts / 1e6,
                                                   .arrival_s = now_s,
                                                   .fps = connection->timeline->fps,
                                                   .connection = connection->number});
    if (!item)
        return error_no_memory(error);
    pthread_mutex_lock(&source->mutex);
    packet_queue_push(&source->queue, item);
    uint64_t frames_damaged = source->status.decoding.frames_damaged;
    bool blind = source->queue.needs_keyframe || frames_damaged > connection->frames_damaged;
    connection->frames_damaged = frames_damaged;
    pthread_mutex_unlock(&source->mutex);
    pthread_cond_signal(&source->from_thread);
    /* Some cameras send a keyframe only to a new viewer, and a loss would blind them for good. */
    return !blind || wait_for_keyframe(connection, now_s, error);
}

/* Every packet carries the last turn that was signalled, unless its file's container has one. */
static bool mark_orientation(struct source_connection *connection)
{
    AVPacket *packet = connection->packet;
    struct vision_orientation said = orientation_message_read(connection->format.current, packet);
    if (!orientation_is_upright(said))
        connection->orientation = said;
    return !orientation_is_upright(packet_orientation(packet)) ||
           packet_set_orientation(packet, connection->orientation) >= 0;
}

static bool deliver(struct source_connection *connection, double now_s, struct error *error)
{
    struct source *source = connection->source;
    AVPacket *packet = connection->packet;
    if (!mark_orientation(connection))
        return error_no_memory(error);
    struct packet_times times =
        timeline_stamp(connection->timeline, connection->timestamp_s, now_s);
    packet->pts = times.pts_us;
    packet->dts = times.dts_us;
    packet->duration = 0;
    packet->time_base = AV_TIME_BASE_Q;
    AVCodecParameters *format = packet->flags & AV_PKT_FLAG_KEY ? connection->format.current : NULL;
    pthread_mutex_lock(&source->tap_mutex);
    if (source->tap.receive)
        source->tap.receive(source->tap.context,
                            &(struct tapped_packet){packet, format, .first = !connection->joined});
    pthread_mutex_unlock(&source->tap_mutex);

    pthread_mutex_lock(&source->mutex);
    source->status.reconnects += !connection->joined && source->status.bytes_received > 0;
    source->status.bytes_received += (uint64_t)packet->size;
    source->status.fps = connection->timeline->fps;
    if (format && !source->decoded) {
        source->status.decoding = (struct decoding_status){
            format->width, format->height, avcodec_get_name(format->codec_id), .decoder = "none"};
        source_set_state(source, CAMERA_ONLINE, NULL);
    }
    pthread_mutex_unlock(&source->mutex);
    connection->joined = true;
    if (format)
        connection->keyframe_s = now_s;
    return !source->decoded || enqueue(connection, format, now_s, error);
}

static bool pass_packet(struct source_connection *connection, struct error *error)
{
    struct source *source = connection->source;
    if (!(source->address.kind == ADDRESS_FILE ? read_file : read_network)(connection, error))
        return false;
    double now_s = clock_monotonic_s();
    if (!connection->keyframe_s) {
        connection->keyframe_s = now_s;
        pthread_mutex_lock(&source->mutex);
        source_set_state(source, CAMERA_WAITING_KEYFRAME, NULL);
        pthread_mutex_unlock(&source->mutex);
    }
    AVPacket *packet = connection->packet;
    if ((packet->flags & AV_PKT_FLAG_KEY) && !examine_keyframe(connection, now_s, error))
        return false;
    if (!connection->joined && !(packet->flags & AV_PKT_FLAG_KEY))
        return wait_for_keyframe(connection, now_s, error);
    return deliver(connection, now_s, error);
}

static bool open_connection(struct source_connection *connection, struct error *error)
{
    struct source *source = connection->source;
    if (!(connection->packet = av_packet_alloc()))
        return error_no_memory(error);
    *error = source->address_error;
    if (error->kind || source->address.kind == ADDRESS_FILE)
        return !error->kind;
    source->opening_since_s = clock_monotonic_s();
    bool opened = network_input_open(&connection->network, error);
    source->opening_since_s = 0;
    return opened;
}

static void report_delay(void *context, const struct error *error)
{
    struct source *source = context;
    pthread_mutex_lock(&source->mutex);
    source_set_state(source, CAMERA_OFFLINE, error->message);
    source->status.still_trying = true;
    pthread_mutex_unlock(&source->mutex);
}

/* Runs one connection to its end, and returns whether that was a refusal. */
static enum refusal run_connection(struct source *source, uint64_t number, struct source_past *past)
{
    struct source_connection connection = {source, number, &past->timeline,
                                           .network = {&source->address, &source->cancelled,
                                                       report_delay, source,
                                                       .has_worked = past->has_worked}};
    struct error error;
    timeline_restart(&past->timeline);
    bool working = open_connection(&connection, &error);
    while (working && !source->cancelled)
        working = pass_packet(&connection, &error);

    enum refusal refusal = connection.network.refusal;
    past->has_worked |= connection.joined;
    if (connection.joined)
        past->refusals = 0;
    past->refusals += refusal == REFUSAL_OF_LOGIN || refusal == REFUSAL_SUSPECTED;
    pthread_mutex_lock(&source->mutex);
    if (source->status.state == CAMERA_ONLINE)
        past->outage_start_s = clock_monotonic_s();
    source->connection = 0;
    source->status.fps = 0;
    source->status.still_trying = false;
    if (!source->stopped_s)
        source_set_state(source, refusal ? CAMERA_AUTH_FAILED : CAMERA_OFFLINE,
                         source->cancelled ? source->rejection.message : error.message);
    pthread_cond_signal(&source->from_thread);
    pthread_mutex_unlock(&source->mutex);

    network_input_close(&connection.network);
    video_file_close(&connection.file);
    stream_format_clear(&connection.format);
    av_packet_free(&connection.packet);
    return refusal;
}

static double retry_delay_s(const struct source_past *past, enum refusal refusal, double now_s)
{
    /* A twentieth of the outage so far, and uneven, so that cameras that failed together spread
     * out. */
    if (!refusal)
        return av_clipd((now_s - past->outage_start_s) / 20, 0.5, 15) *
               (0.75 + av_get_random_seed() % 256 / 1024.0);
    /* Cameras that are starting refuse everybody for some seconds. */
    bool may_pass = past->has_worked || refusal == REFUSAL_SUSPECTED;
    return may_pass && past->refusals <= 1 ? EARLY_LOGIN_RETRY_S : LOGIN_RETRY_S;
}

/* Until the deadline, a stop or a reload. Returns whether it was the deadline. */
static bool pause_before_retry(struct source *source, double deadline_s)
{
    pause_until(source, deadline_s, &source->retry);
    return clock_monotonic_s() >= deadline_s;
}

/* A camera that hangs up on requests without a login too is starting, and has judged no login. When
 * it first answers, it gets one more attempt. Returns when the next is due. */
static double watch_for_start(struct source *source, struct source_past *past, double retry_s)
{
    while (!past->has_answered_ping) {
        past->has_answered_ping = network_ping(&source->address, &source->cancelled);
        double now_s = clock_monotonic_s(), ready_s = now_s + VIDEO_START_S;
        if (past->has_answered_ping && past->has_ignored_ping)
            return past->refusals > 1 ? fmin(retry_s, ready_s) : fmax(retry_s, ready_s);
        past->has_ignored_ping = !past->has_answered_ping;
        if (past->has_answered_ping || now_s + PING_INTERVAL_S >= retry_s ||
            !pause_before_retry(source, now_s + PING_INTERVAL_S))
            break;
    }
    return retry_s;
}

static bool begin_connection(struct source *source, uint64_t number)
{
    pthread_mutex_lock(&source->mutex);
    bool running = !source->stopped_s;
    source->cancelled = !running;
    source->retry = false;
    source->connection = number;
    pthread_mutex_unlock(&source->mutex);
    return running;
}

void *source_run(void *context)
{
    struct source *source = context;
    pthread_setname_np(pthread_self(), "reader");
    ffmpeg_log_set_camera(source->name, &source->address);

    struct source_past past = {.outage_start_s = clock_monotonic_s()};
    for (uint64_t number = 1; begin_connection(source, number); number++) {
        enum refusal refusal = run_connection(source, number, &past);
        double now_s = clock_monotonic_s();
        double retry_s = now_s + retry_delay_s(&past, refusal, now_s);
        if (refusal == REFUSAL_SUSPECTED)
            retry_s = watch_for_start(source, &past, retry_s);
        pause_before_retry(source, retry_s);
    }
    ffmpeg_log_set_camera(NULL, NULL);
    source_release(source);
    return NULL;
}
