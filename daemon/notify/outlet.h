/* A reader of the event log that delivers it elsewhere: its place in the log, and its health. */
#pragma once

#include "daemon/camera/supervisor.h"
#include "daemon/shard.h"
#include "daemon/store/store.h"

#include <pthread.h>
#include <stdatomic.h>

struct channel;

/* It outlives changes of its settings. At most one channel works on it at a time. */
struct outlet {
    const char *name;
    void (*run)(struct channel *channel);
    struct store *store;
    struct history_service history;
    struct supervisor *supervisor;
    struct shard shard;

    atomic_bool on;
    bool resumed;            /* the saved cursor has been looked up */
    _Atomic int64_t cursor;  /* the last entry that was delivered */
    _Atomic uint64_t missed; /* entries that were given up, or left the log undelivered */

    pthread_mutex_t mutex;
    char problem[256];
};

/* Takes up the saved place, or saves the first one. False while the database cannot be read. */
bool outlet_resume(struct outlet *outlet);

/* The next entries to deliver, waiting up to `wait_s` for one. */
int outlet_read(struct outlet *outlet, double wait_s, struct log_entry *out, int capacity);

/* The same after sequence `after`, wherever the cursor is; -1 if the log cannot be read. */
int outlet_read_after(const struct outlet *outlet, int64_t after, double wait_s,
                      struct log_entry *out, int capacity);

/* Call it for each entry, in order, once the receiver has confirmed it or it is given up. */
void outlet_delivered(struct outlet *outlet, int64_t sequence);

uint64_t outlet_backlog(const struct outlet *outlet);

/* The event's JSON with `phase`, `sequence` and `shard` added; free it with free(). */
char *outlet_message(const struct outlet *outlet, const struct log_entry *entry);

/* Shows `text`, which holds no secret, in the status, and logs it when it is new. Empty text
 * withdraws it. */
void outlet_problem(struct outlet *outlet, const char *text);
