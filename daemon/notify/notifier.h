/* Pushes the event log to an MQTT broker and to the targets, each from a thread of its own. */
#pragma once

#include "base/status.h"
#include "config/targets.h"
#include "daemon/camera/supervisor.h"
#include "daemon/roster.h"
#include "daemon/store/store.h"

struct notifier;

/* Call it before the cameras start: a receiver that is new gets the events from here on.
 * Its arguments must outlive it. */
struct notifier *notifier_create(struct store *store, struct supervisor *supervisor,
                                 struct roster *roster, struct error *error);

/* Starts, restarts or stops whichever has changed. Call it after the supervisor has its cameras,
 * because MQTT withdraws those that it does not find. One thread at a time. */
void notifier_configure(struct notifier *notifier, const struct daemon_settings *settings,
                        const struct target_list *targets);

/* The name of a target whose filter passes the camera's `rule` but not `new_name`, or NULL. Not
 * during notifier_configure(), whose next call may free the name. */
const char *notifier_target_losing(const struct notifier *notifier,
                                   const struct camera_status *camera, const char *rule,
                                   const char *new_name);

/* Appends its targets and problems. Any thread. */
void notifier_status(struct notifier *notifier, struct daemon_status *out);

/* Spends at most 0.3 s on what is unsent; the next start sends the rest. Takes NULL. */
void notifier_destroy(struct notifier *notifier);
