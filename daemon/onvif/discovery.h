/* WS-Discovery: a multicast probe on every network interface, and the cameras that answer it. */
#pragma once

#include "daemon/onvif/replies.h"

enum {
    DISCOVERY_MAX_DEVICES = 4096
};

struct found_device {
    struct onvif_match match;
    char sender[CONFIG_TEXT_SIZE]; /* the host that the answer came from, as in a URL */
};

struct discovery {
    int count;
    struct found_device *devices; /* in order of address; for the caller to free() */
    bool overflowed;              /* more than DISCOVERY_MAX_DEVICES answered */
    char interfaces[512];         /* those that were asked, for a message */
};

/* Blocks for `wait_s`. `interface` is the only one to ask, or NULL. */
bool discovery_run(const char *interface, double wait_s, struct discovery *out,
                   struct error *error);
