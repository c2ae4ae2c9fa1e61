/* Everything that /status and /metrics report, read in one go. */
#pragma once

#include "api/http/request.h"

struct overview {
    struct daemon_status daemon;
    struct storage_status storage;
    struct camera_status *cameras; /* the caller frees them with free() */
    int camera_count;
    bool degraded;
    bool whole; /* or else the cameras and problems are the caller's own, and `storage` is empty */
};

bool overview_read(const struct request *request, struct overview *out, struct error *error);
