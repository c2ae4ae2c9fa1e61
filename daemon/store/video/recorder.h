/* One camera's video: holds the last seconds of packets in memory, and while video is wanted
 * passes them to a thread that writes recordings. It starts and stops only at keyframes. */
#pragma once

#include "daemon/ingest/input/tap.h"
#include "daemon/store/state.h"

struct recorder;

/* It holds nothing until it is configured. NULL when out of memory or threads. */
struct recorder *recorder_start(struct store *store, const char *camera);

void recorder_configure(struct recorder *recorder, bool enabled, double pre_roll_s);

/* A packet_tap whose context is the recorder. */
void recorder_receive(void *context, const struct tapped_packet *tapped);

/* Asks for the video between two monotonic times to be stored. Any thread. */
void recorder_want(struct recorder *recorder, double from_s, double until_s);

/* Returns at once; the thread writes what is left and frees the recorder. */
void recorder_stop(struct recorder *recorder);
