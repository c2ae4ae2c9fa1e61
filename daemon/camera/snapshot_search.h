/* Finds the frame of `record_url` that shows what a snapshot of `url` does, and makes a snapshot
 * of it.
 *
 * Both streams are stamped by when they arrive, which says nothing of how long each took in the
 * camera's encoder or in a relay, and cameras' own clocks cannot be trusted for that. So the
 * frames around the expected time are compared with the snapshot, and the lag that this reveals is
 * kept for the next search. Times are monotonic. */
#pragma once

#include "api/image/snapshot.h"
#include "daemon/camera/video_cursor.h"
#include "daemon/store/video/recorder.h"

#include <stdatomic.h>

/* What is known of a camera's two streams. Starts zeroed. */
struct alignment {
    double connected_s; /* another connection may have another lag */
    bool is_known;
    double lag_s;                     /* how much later `record_url` brings the same moment */
    double wide_pause_s, next_wide_s; /* after wide searches that gained nothing */
};

/* The caller sets the first six, and the rest starts zeroed. */
struct snapshot_search {
    struct encoded snapshot; /* of `url`; replaced when the search succeeds */
    struct box box;          /* the event's */
    double moment_s;
    double deadline_s;
    bool is_quick;    /* it relies on the alignment as it is */
    bool checks_view; /* it makes no snapshot, but approves the recorder if the views match */

    double due_s; /* when to take the next step */
    bool has_begun, is_wide;

    /* Of the frame that was found; see subject_find_view(). */
    bool shows_scene;
    struct box view;
};

enum search_outcome {
    SEARCH_GOES_ON, /* at `due_s`, when more video has come */
    SEARCH_FOUND,
    SEARCH_FAILED,
};

/* Whether video can come in time for a search that begins now. */
bool snapshot_search_has_time(const struct alignment *alignment, double now_s, double deadline_s);

/* Decodes, and never waits. It gives up at the deadline, or once `cancelled` is set. `cursor` is
 * new, or as the last step for this recorder left it. */
enum search_outcome snapshot_search_step(struct snapshot_search *search,
                                         struct alignment *alignment, struct recorder *recorder,
                                         struct video_cursor *cursor, const atomic_bool *cancelled,
                                         double now_s);
