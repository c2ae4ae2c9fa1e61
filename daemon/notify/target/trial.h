/* A test message, for `vigil check --notify`. */
#pragma once

#include "daemon/notify/target/sender.h"

/* Sends it once, with a picture and whatever the filters say. Blocks as sender_send() does. */
struct receipt trial_send(const struct target_settings *target, const struct http_settings *http);
