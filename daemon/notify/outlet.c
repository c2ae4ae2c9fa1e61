#include "daemon/notify/outlet.h"

#include "api/json/records.h"
#include "daemon/log.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool outlet_resume(struct outlet *outlet)
{
    int64_t saved = STORE_NO_CURSOR;
    if (!outlet->resumed && !store_read_cursor(outlet->store, outlet->name, &saved, NULL))
        return false;
    if (saved != STORE_NO_CURSOR)
        outlet->cursor = saved;
    store_save_cursor(outlet->store, outlet->name, outlet->cursor);
    return outlet->resumed = true;
}

int outlet_read_after(const struct outlet *outlet, int64_t after, double wait_s,
                      struct log_entry *out, int capacity)
{
    int count;
    if (outlet->resumed &&
        outlet->history.read_log(outlet->store, after, wait_s, out, capacity, &count, NULL))
        return count;
    usleep((useconds_t)(wait_s * 1e6)); /* the store reports its own trouble */
    return -1;
}

int outlet_read(struct outlet *outlet, double wait_s, struct log_entry *out, int capacity)
{
    int64_t end = outlet->history.log_end(outlet->store);
    if (!outlet->resumed)
        outlet_resume(outlet);
    int count = outlet_read_after(outlet, outlet->cursor, wait_s, out, capacity);
    if (count == 0 && end > outlet->cursor) {
        outlet->missed += store_entries_between(outlet->store, outlet->cursor, end);
        outlet->cursor = end;
    }
    return count > 0 ? count : 0;
}

void outlet_delivered(struct outlet *outlet, int64_t sequence)
{
    outlet->missed += store_entries_between(outlet->store, outlet->cursor, sequence - 1);
    outlet->cursor = sequence;
    store_save_cursor(outlet->store, outlet->name, sequence);
}

uint64_t outlet_backlog(const struct outlet *outlet)
{
    return store_entries_between(outlet->store, outlet->cursor,
                                 outlet->history.log_end(outlet->store));
}

char *outlet_message(const struct outlet *outlet, const struct log_entry *entry)
{
    json_t *json = event_json(&entry->event, TIME_UNIX);
    json_put(&json, "phase", json_string(entry->ended ? "end" : "start"));
    json_put(&json, "sequence", json_integer(entry->sequence));
    json_put(&json, "shard", outlet->shard.count ? json_integer(outlet->shard.index) : json_null());
    return json_print(json);
}

void outlet_problem(struct outlet *outlet, const char *text)
{
    pthread_mutex_lock(&outlet->mutex);
    bool changed = strncmp(outlet->problem, text, sizeof outlet->problem - 1) != 0;
    snprintf(outlet->problem, sizeof outlet->problem, "%s", text);
    pthread_mutex_unlock(&outlet->mutex);
    if (changed && text[0])
        log_warning("%s: %s", outlet->name, text);
}
