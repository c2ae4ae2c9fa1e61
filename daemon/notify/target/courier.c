/* A refusal or a server's error may be about that one message, or about all of them, as when a
 * secret is wrong; the status does not say which. So later entries are offered meanwhile, and an
 * entry is given up only if the receiver takes one of those and then still fails on it. */
#include "daemon/notify/target/courier.h"

#include "api/image/snapshot.h"
#include "base/clock.h"
#include "daemon/log.h"

#include <libavutil/common.h>

#include <inttypes.h>

enum {
    /* A single refusal may come from one bad server among several. Errors are commoner still, and
     * these take about as long as a server's restart. */
    REFUSALS_BEFORE_DOUBT = 2,
    ERRORS_BEFORE_DOUBT = 6,
    LAST_ERRORS = 3,
};

static const double POLL_S = 0.05;
/* Mail providers lock an account after many bad logins. */
static const double LOGIN_RETRY_S = 300;

static bool out_of_time(void *channel)
{
    return channel_out_of_time(channel);
}

/* Brings the event up to date, and waits a moment for its snapshot. False when stopping. */
static bool refresh(struct channel *channel, struct log_entry *entry, bool wants_picture)
{
    const struct outlet *outlet = channel->outlet;
    double until_s = clock_monotonic_s() + SNAPSHOT_WAIT_S - FFMAX(clock_wall_s() - entry->time, 0);
    do {
        struct event now;
        if (!outlet->history.event(outlet->store, entry->event.id, &now, NULL))
            return true;
        entry->event = now;
        entry->event.open = !entry->ended;
        if (!wants_picture || now.has_snapshot || now.type == EVENT_OFFLINE ||
            clock_monotonic_s() >= until_s)
            return true;
    } while (channel_pause(channel, 0.02));
    return false;
}

static bool compose(struct channel *channel, const struct log_entry *entry, bool wants_picture,
                    struct message *out)
{
    const struct outlet *outlet = channel->outlet;
    const struct event *event = &entry->event;
    char host[CONFIG_TEXT_SIZE];
    supervisor_host(outlet->supervisor, event->camera, host);
    /* History outlives cameras. */
    struct camera_status camera;
    bool known = supervisor_camera_status(outlet->supervisor, event->camera, &camera, NULL);
    struct message_params params = {
        .entry = entry,
        .document = outlet_document(entry, outlet->shard, channel->settings.http.public_url),
        .camera_name = known ? camera.display_name : event->camera,
        .camera_host = host,
        .now_s = clock_wall_s(),
    };
    if (!message_init(out, &params))
        return false;
    if (wants_picture && event->has_snapshot)
        snapshot_read(&outlet->history, event->id, &out->picture);
    return true;
}

static struct receipt send_once(struct courier *courier, const struct log_entry *logged)
{
    struct channel *channel = courier->channel;
    struct log_entry entry = *logged;
    bool wants_picture = sender_wants_picture(&channel->target);
    if (!refresh(channel, &entry, wants_picture))
        return (struct receipt){.outcome = OUTCOME_STOPPED};
    struct message message;
    struct receipt receipt = {.outcome = OUTCOME_AWAY, .text = "cannot deliver (out of memory)"};
    bool composed = compose(channel, &entry, wants_picture, &message);
    channel_block(channel);
    if (composed)
        receipt = sender_send(&courier->sender, &message);
    if (receipt.outcome == OUTCOME_TAKEN && message.picture.bytes)
        courier->picture_left = receipt.picture_left;
    message_free(&message);
    if (!channel_unblock(channel) ||
        (receipt.outcome != OUTCOME_TAKEN && channel_stopping(channel)))
        receipt.outcome = OUTCOME_STOPPED;
    return receipt;
}

/* The next entry after `offered` that the target would be told of. */
static bool find_later(struct courier *courier, double wait_s, struct log_entry *out)
{
    struct channel *channel = courier->channel;
    for (; !channel_stopping(channel) &&
           outlet_read_after(channel->outlet, courier->offered, wait_s, out, 1) > 0;
         wait_s = 0) {
        if (out->sequence != courier->taken_early && courier->would_tell(courier->context, out))
            return true;
        courier->offered = out->sequence;
    }
    return false;
}

/* Offers one later entry, right after the oldest has failed: a receiver that was put right
 * meanwhile must get the oldest first. Then waits as long as is due. False when stopping. */
static bool look_ahead(struct courier *courier, int64_t oldest, bool refused, int *failures)
{
    struct channel *channel = courier->channel;
    struct log_entry later;
    if (find_later(courier, 0, &later)) {
        enum outcome outcome = send_once(courier, &later).outcome;
        if (outcome == OUTCOME_STOPPED)
            return false;
        if (outcome != OUTCOME_AWAY)
            courier->offered = later.sequence;
        if (outcome == OUTCOME_TAKEN) {
            courier->taken_early = later.sequence;
            courier->vouched = true;
        }
        if (outcome == OUTCOME_TAKEN || (refused && outcome == OUTCOME_REFUSED))
            return true;
    } else if (refused) {
        double until_s = clock_monotonic_s() + channel_retry_s((*failures)++);
        while (!channel_stopping(channel) && clock_monotonic_s() < until_s &&
               !find_later(courier, POLL_S, &later)) {
        }
        return !channel_stopping(channel);
    } else {
        courier->offered = oldest; /* they may have failed in an outage that is over */
    }
    return channel_back_off(channel, (*failures)++);
}

static void report(struct courier *courier, const struct receipt *receipt, int failures)
{
    struct outlet *outlet = courier->channel->outlet;
    char text[sizeof outlet->problem] = "";
    if (receipt->outcome != OUTCOME_TAKEN)
        snprintf(text, sizeof text, "%s; retrying", receipt->text);
    else if (courier->picture_left)
        snprintf(text, sizeof text, "%s", PICTURE_LEFT_ADVICE);
    else if (failures)
        log_info("%s: delivering again", outlet->name);
    outlet_problem(outlet, text);
}

static void give_up(struct outlet *outlet, int64_t sequence, long status)
{
    log_warning("%s: gave up message %" PRId64
                ", as the receiver answers %ld to it and takes later ones",
                outlet->name, sequence, status);
    outlet->missed++;
    outlet_problem(outlet, "");
}

enum outcome courier_deliver(struct courier *courier, const struct log_entry *entry)
{
    struct channel *channel = courier->channel;
    if (entry->sequence == courier->taken_early)
        return OUTCOME_TAKEN;
    courier->sender.target = &channel->target;
    courier->sender.out_of_time = out_of_time;
    courier->sender.context = channel;
    /* A start that has waited for its class is older than the cursor. */
    int64_t oldest = courier->offered = FFMAX(entry->sequence, channel->outlet->cursor);
    int failures = 0, refusals = 0, errors = 0, last_errors = 0;
    for (bool going = true; going;) {
        struct receipt receipt = send_once(courier, entry);
        if (receipt.outcome == OUTCOME_STOPPED)
            break;
        bool refused = receipt.outcome == OUTCOME_REFUSED,
             broken = receipt.outcome == OUTCOME_BROKEN;
        courier->vouched &= (refused || broken) && entry->sequence < courier->taken_early;
        last_errors = courier->vouched ? last_errors + 1 : 0;
        if (courier->vouched && (refused || last_errors == LAST_ERRORS)) {
            give_up(channel->outlet, entry->sequence, receipt.status);
            return receipt.outcome;
        }
        report(courier, &receipt, failures);
        if (receipt.outcome == OUTCOME_TAKEN)
            return OUTCOME_TAKEN;
        if (courier->vouched)
            going = channel_back_off(channel, last_errors);
        else if (refused ? ++refusals >= REFUSALS_BEFORE_DOUBT
                         : broken && ++errors >= ERRORS_BEFORE_DOUBT)
            going = look_ahead(courier, oldest, refused, &failures);
        else if (receipt.outcome == OUTCOME_LOGIN_DENIED)
            going = channel_pause(channel, LOGIN_RETRY_S);
        else
            going = channel_back_off(channel, failures++);
    }
    return OUTCOME_STOPPED;
}

void courier_close(struct courier *courier)
{
    sender_close(&courier->sender);
}
