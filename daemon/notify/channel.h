/* The thread that serves an outlet with one set of settings. A name lookup or a connect can block
 * for minutes, so stopping does not wait for those: it leaves the thread to end by itself. */
#pragma once

#include "config/targets.h"
#include "daemon/notify/outlet.h"

struct channel {
    struct outlet *outlet;
    struct daemon_settings settings;
    struct target_settings target; /* zeroed for MQTT */

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    pthread_t thread;
    double stop_deadline_s; /* monotonic; 0 until it is asked to stop */
    bool blocked, finished, abandoned;
};

/* The threads' functions. Each returns once it is asked to stop. */
void mqtt_run(struct channel *channel);
void target_run(struct channel *channel);

/* `target` is NULL for MQTT. NULL, with the outlet's problem set, when out of memory or threads. */
struct channel *channel_start(struct outlet *outlet, const struct daemon_settings *settings,
                              const struct target_settings *target);

/* Call one after the other; both take NULL. Then the thread no longer touches the outlet. */
void channel_ask_stop(struct channel *channel);
void channel_release(struct channel *channel);

/* The rest is for the channel's own thread. */

bool channel_stopping(struct channel *channel);
/* Whether it is stopping and its time to send what is left is over. */
bool channel_out_of_time(struct channel *channel);

/* The pause before another attempt, which is longer after more failures in a row. */
double channel_retry_s(int failures);
/* These wait, the second for that pause. False when stopping. */
bool channel_pause(struct channel *channel, double pause_s);
bool channel_back_off(struct channel *channel, int failures);

/* Put these around a call that may block. When the second returns false the outlet is gone: free
 * what the thread holds, and return. */
void channel_block(struct channel *channel);
bool channel_unblock(struct channel *channel);
