/* One stream's video: holds the last seconds of packets in memory, and while video is wanted
 * passes them to a thread that writes recordings and lives only as long. It starts and stops only
 * at keyframes. Times are monotonic. Any thread. */
#pragma once

#include "daemon/ingest/decode/framer.h"
#include "daemon/ingest/input/packet_queue.h"
#include "daemon/ingest/input/tap.h"
#include "daemon/store/store.h"

struct recorder;

struct time_span {
    double start_s, end_s;
};

/* Keeps the camera's name and framing. It holds nothing until it is configured. NULL when out of
 * memory. */
struct recorder *recorder_create(struct store *store, const struct camera_settings *settings);

/* No clip may begin before this time: video that was stored earlier may show a privacy area. */
double recorder_earliest_s(const struct recorder *recorder);

/* See framer_follow(). */
void recorder_follow(struct recorder *recorder, struct decoded_view view, bool lies_alike);

/* One that follows a view and has privacy areas stores nothing until a frame has been found to show
 * that view. This holds until the view, the connection, or the pictures' size or turn changes, and
 * not for the video from before such a change. Any other counts as approved. */
void recorder_approve(struct recorder *recorder, double frame_s);
/* Since when: infinity if it is not, and minus infinity if it need not be. */
double recorder_approved_s(struct recorder *recorder);
bool recorder_is_approved(struct recorder *recorder);

/* A new framer, which every frame decoded from its packets must pass. NULL without memory. */
struct framer *recorder_framer(struct recorder *recorder);

void recorder_configure(struct recorder *recorder, bool enabled, double pre_roll_s);

/* A packet_tap whose context is the recorder. */
void recorder_receive(void *context, const struct tapped_packet *tapped);

/* Asks for the video between two times to be stored. */
void recorder_want(struct recorder *recorder, double from_s, double until_s);

/* Until `until_s`, keeps the video from `from_s` on in memory, or the last minute of it, in case it
 * will be wanted. It replaces an earlier hold. */
void recorder_hold(struct recorder *recorder, double from_s, double until_s);

/* The video that has come since the last gap. Before any, it starts at infinity. */
struct time_span recorder_unbroken(struct recorder *recorder);

/* Appends those packets in memory that decoding `span` takes, from a keyframe on. */
void recorder_copy(struct recorder *recorder, struct time_span span, struct packet_queue *out);

/* Returns at once; what is left is written in the background. NULL is ignored. */
void recorder_destroy(struct recorder *recorder);
