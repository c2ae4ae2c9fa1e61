/* Shapes and signals cannot prove that two streams show the same view. So on a camera with privacy
 * areas, each connection of `record_url` is used only once its picture has matched that of `url`.
 * Times are monotonic. Calls come from the camera's thread unless noted. */
#pragma once

#include "daemon/camera/snapshot_pool.h"

/* Starts zeroed, and must last until the client has left the pool. */
struct view_check {
    atomic_int failures; /* in a row */
    double asked_s;
};

/* Whether it wants the picture of this frame. */
bool view_check_is_due(struct view_check *check, struct snapshot_client *client);

/* Returns at once. A match approves the client's recorder. */
void view_check_begin(struct view_check *check, struct snapshot_client *client,
                      struct encoded picture, double moment_s);

/* Why `record_url` is not used, or NULL. Any thread. */
const char *view_check_objection(const struct view_check *check);
