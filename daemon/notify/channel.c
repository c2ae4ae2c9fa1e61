#include "daemon/notify/channel.h"

#include "base/clock.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

static const double FLUSH_S = 0.25;
static const double FIRST_RETRY_S = 0.25, LONGEST_RETRY_S = 8;

static void *run(void *context)
{
    struct channel *channel = context;
    char name[16]; /* the kernel takes no more */
    av_strlcpy(name, channel->outlet->name, sizeof name);
    pthread_setname_np(pthread_self(), name);
    channel->outlet->run(channel);
    pthread_mutex_lock(&channel->mutex);
    channel->finished = true;
    bool abandoned = channel->abandoned;
    pthread_cond_broadcast(&channel->changed);
    pthread_mutex_unlock(&channel->mutex);
    if (abandoned)
        free(channel);
    return NULL;
}

struct channel *channel_start(struct outlet *outlet, const struct daemon_settings *settings,
                              const struct target_settings *target)
{
    outlet_resume(outlet);
    struct channel *channel = malloc(sizeof *channel);
    if (channel) {
        *channel = (struct channel){.outlet = outlet,
                                    .settings = *settings,
                                    .mutex = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER};
        if (target)
            channel->target = *target;
        if (pthread_create(&channel->thread, NULL, run, channel) == 0)
            return channel;
    }
    free(channel);
    outlet_problem(outlet, "out of memory; reload to try again");
    return NULL;
}

void channel_ask_stop(struct channel *channel)
{
    if (!channel)
        return;
    pthread_mutex_lock(&channel->mutex);
    channel->stop_deadline_s = clock_monotonic_s() + FLUSH_S;
    pthread_cond_broadcast(&channel->changed);
    pthread_mutex_unlock(&channel->mutex);
}

void channel_release(struct channel *channel)
{
    if (!channel)
        return;
    pthread_mutex_lock(&channel->mutex);
    double deadline_s = channel->stop_deadline_s + 0.05;
    while (!channel->finished && !(channel->blocked && clock_monotonic_s() >= deadline_s))
        clock_wait_until(&channel->changed, &channel->mutex,
                         fmax(deadline_s, clock_monotonic_s() + 0.01));
    bool finished = channel->finished;
    pthread_t thread = channel->thread;
    channel->abandoned = !finished;
    pthread_mutex_unlock(&channel->mutex);
    if (finished) {
        pthread_join(thread, NULL);
        free(channel);
    } else {
        pthread_detach(thread);
    }
}

static double stop_deadline_s(struct channel *channel)
{
    pthread_mutex_lock(&channel->mutex);
    double deadline_s = channel->stop_deadline_s;
    pthread_mutex_unlock(&channel->mutex);
    return deadline_s;
}

bool channel_stopping(struct channel *channel)
{
    return stop_deadline_s(channel) > 0;
}

bool channel_out_of_time(struct channel *channel)
{
    return channel_stopping(channel) && clock_monotonic_s() >= stop_deadline_s(channel);
}

double channel_retry_s(int failures)
{
    return fmin(ldexp(FIRST_RETRY_S, failures), LONGEST_RETRY_S);
}

bool channel_pause(struct channel *channel, double pause_s)
{
    double deadline_s = clock_monotonic_s() + pause_s;
    pthread_mutex_lock(&channel->mutex);
    while (channel->stop_deadline_s == 0 &&
           clock_wait_until(&channel->changed, &channel->mutex, deadline_s)) {
    }
    pthread_mutex_unlock(&channel->mutex);
    return !channel_stopping(channel);
}

bool channel_back_off(struct channel *channel, int failures)
{
    if (channel_stopping(channel))
        return false; /* and the outlet may be gone */
    /* The lag is measured by reading, which nobody does while a broker is away. */
    outlet_read(channel->outlet, 0, &(struct log_entry){0}, 1);
    return channel_pause(channel, channel_retry_s(failures));
}

static bool set_blocked(struct channel *channel, bool blocked)
{
    pthread_mutex_lock(&channel->mutex);
    channel->blocked = blocked;
    bool abandoned = channel->abandoned;
    pthread_mutex_unlock(&channel->mutex);
    return !abandoned;
}

void channel_block(struct channel *channel)
{
    set_blocked(channel, true);
}

bool channel_unblock(struct channel *channel)
{
    return set_blocked(channel, false);
}
