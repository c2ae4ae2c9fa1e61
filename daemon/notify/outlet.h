/* A reader of the event log that delivers it elsewhere: its place in the log, and its health. */
#pragma once

#include "api/json/values.h"
#include "daemon/camera/supervisor.h"
#include "daemon/roster.h"
#include "daemon/store/store.h"

#include <pthread.h>
#include <stdatomic.h>

struct channel;

enum {
    OUTLET_PROBLEM_SIZE = 256
};

/* It outlives changes of its settings. At most one channel works on it at a time. */
struct outlet {
    char name[TARGET_NAME_SIZE];
    void (*run)(struct channel *channel);
    struct store *store;
    struct history_service history;
    struct supervisor *supervisor;
    struct roster *roster;
    struct shard shard;

    bool resumed;               /* the saved cursor has been looked up */
    _Atomic int64_t cursor;     /* the last entry that was delivered */
    _Atomic uint64_t missed;    /* entries that were given up, or left the log undelivered */
    _Atomic double oldest_time; /* when the next entry was logged; 0 if there was none */

    pthread_mutex_t mutex;
    char problem[OUTLET_PROBLEM_SIZE];
};

/* Takes up the saved place, or saves the first one. False while the database cannot be read. */
bool outlet_resume(struct outlet *outlet);

/* The next entries to deliver, waiting up to `wait_s` for one. Measures the lag. */
int outlet_read(struct outlet *outlet, double wait_s, struct log_entry *out, int capacity);

/* The same after sequence `after`, wherever the cursor is; -1 if the log cannot be read. */
int outlet_read_after(const struct outlet *outlet, int64_t after, double wait_s,
                      struct log_entry *out, int capacity);

/* Call it for each entry, in order, once the receiver has confirmed it or it is given up. */
void outlet_delivered(struct outlet *outlet, int64_t sequence);

/* `problem` is empty when all is well. Any thread. */
void outlet_status(struct outlet *outlet, struct target_status *out,
                   char problem[OUTLET_PROBLEM_SIZE]);

/* The event's JSON with the entry's own fields added, or NULL without memory. */
json_t *outlet_document(const struct log_entry *entry, struct shard shard, const char *public_url);

/* Shows `text`, which holds no secret, in the status, and logs it when it is new. Empty text
 * withdraws it. */
void outlet_problem(struct outlet *outlet, const char *text);
