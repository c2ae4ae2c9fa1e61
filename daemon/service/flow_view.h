/* A camera's dense flow, computed when somebody asks. */
#pragma once

#include "daemon/camera/supervisor.h"

/* Waits for the camera's next frame, then works on a stream of its own, so that the camera is not
 * held up. */
bool flow_view_read(struct supervisor *supervisor, const char *name,
                    const struct view_request *request, struct camera_view *out,
                    struct error *error);
