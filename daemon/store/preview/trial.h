/* What the two kinds of preview share. */
#pragma once

#include "base/preview.h"
#include "daemon/store/preview/replay.h"

struct trial {
    struct sql *sql;
    struct camera_settings *settings;
    const struct rule *rule;
    struct preview *preview;
    struct path_replay replay;
};

/* Counts an event if it is in the period, and keeps the latest ones. */
bool trial_add_event(struct trial *trial, const struct event *event, uint32_t run);

/* Each is false when out of memory. */

/* Adds the events that a zone or a line would have raised. */
bool trial_raise_events(struct trial *trial);
/* Adds the stored events that an ignored area would have prevented. */
bool trial_prevent_events(struct trial *trial);
