#include "daemon/notify/outlet.h"

#include "api/json/records.h"
#include "base/clock.h"
#include "daemon/log.h"

#include <inttypes.h>
#include <math.h>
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
    if (count >= 0)
        outlet->oldest_time = count ? out[0].time : 0;
    return count > 0 ? count : 0;
}

void outlet_delivered(struct outlet *outlet, int64_t sequence)
{
    outlet->missed += store_entries_between(outlet->store, outlet->cursor, sequence - 1);
    outlet->cursor = sequence;
    store_save_cursor(outlet->store, outlet->name, sequence);
}

void outlet_status(struct outlet *outlet, struct target_status *out,
                   char problem[OUTLET_PROBLEM_SIZE])
{
    *out = (struct target_status){
        .waiting = store_entries_between(outlet->store, outlet->cursor,
                                         outlet->history.log_end(outlet->store)),
        .dropped = outlet->missed,
    };
    memcpy(out->name, outlet->name, sizeof out->name);
    double oldest_time = outlet->oldest_time;
    if (out->waiting && oldest_time > 0)
        out->lag_s = fmax(clock_wall_s() - oldest_time, 0);
    pthread_mutex_lock(&outlet->mutex);
    memcpy(problem, outlet->problem, OUTLET_PROBLEM_SIZE);
    pthread_mutex_unlock(&outlet->mutex);
    if (!problem[0] && out->lag_s > STATUS_LATE_S)
        snprintf(problem, OUTLET_PROBLEM_SIZE,
                 "messages are %.0f s late, as the receiver is slower than the events come",
                 out->lag_s);
    out->ok = !problem[0];
}

json_t *outlet_document(const struct log_entry *entry, struct shard shard, const char *public_url)
{
    json_t *json = event_json(&entry->event, TIME_UNIX);
    json_put(&json, "phase", json_string(entry->ended ? "end" : "start"));
    json_put(&json, "sequence", json_integer(entry->sequence));
    json_put(&json, "shard", shard.count ? json_integer(shard.index) : json_null());
    json_put(&json, "mode", json_string(arming_mode_names[entry->mode]));
    json_put(&json, "logged_time", time_json(entry->time));
    char link[CONFIG_URL_SIZE + 32] = "";
    /* A test's event has no id, and links to the list. */
    if (public_url[0])
        snprintf(link, sizeof link, entry->event.id ? "%s/#/events/%" PRId64 : "%s/#/events",
                 public_url, entry->event.id);
    json_put(&json, "link", json_text(link));
    return json;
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
