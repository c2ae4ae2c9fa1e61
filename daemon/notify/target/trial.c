#include "daemon/notify/target/trial.h"

#include "base/clock.h"
#include "daemon/notify/outlet.h"

struct receipt trial_send(const struct target_settings *target, const struct http_settings *http)
{
    double now_s = clock_wall_s();
    struct log_entry entry = {.mode = MODE_AWAY,
                              .time = now_s,
                              .event = {.camera = "test", .open = true, .start_time = now_s}};
    json_t *document = outlet_document(&entry, (struct shard){0}, http->public_url);
    json_put(&document, "test", json_true());
    struct message_params params = {&entry, document, "test", .now_s = now_s, .test = true};
    struct message message;
    struct sender sender = {.target = target};
    struct receipt receipt = {.outcome = OUTCOME_AWAY, .text = "out of memory"};
    if (message_init(&message, &params) &&
        (!sender_wants_picture(target) || message_card("test", &message.picture)))
        receipt = sender_send(&sender, &message);
    sender_close(&sender);
    message_free(&message);
    return receipt;
}
