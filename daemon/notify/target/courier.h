/* Brings one message to a target, however long that takes. For the target's channel thread. */
#pragma once

#include "daemon/notify/channel.h"
#include "daemon/notify/target/sender.h"

/* Set the first three, and leave the rest zeroed. */
struct courier {
    struct channel *channel;
    bool (*would_tell)(void *context, const struct log_entry *later);
    void *context;

    struct sender sender;
    int64_t offered;     /* later entries up to this one were tried, or are not for the target */
    int64_t taken_early; /* the last that was taken ahead of its turn */
    bool vouched;        /* that shows the receiver to work, and nothing since has cast doubt */
    bool picture_left;   /* out of the last message that had one */
};

/* OUTCOME_TAKEN; OUTCOME_STOPPED; or the failure with which it was given up. */
enum outcome courier_deliver(struct courier *courier, const struct log_entry *entry);

void courier_close(struct courier *courier);
