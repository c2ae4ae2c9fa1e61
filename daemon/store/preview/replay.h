/* Plays a camera's stored paths as the frames that its rules saw. There is a frame at each sample
 * of any object, and more in between while something is in view. */
#pragma once

#include "daemon/scene/rules/rules.h"
#include "daemon/store/history/trail.h"

enum {
    REPLAY_RUNS = 8 /* of the camera, that a replay tells apart at one time */
};

/* An object's present piece. */
struct replay_lane {
    uint32_t alias;
    struct trail_piece piece;
    int sample; /* the last that is not after the frame */
    double born_time, still_time;
};

struct path_replay {
    struct sql *sql;
    sqlite3_stmt *query;
    bool has_next;
    struct trail_piece next;
    uint32_t runs[REPLAY_RUNS]; /* a ring */
    int run_count;
    int lane_count;
    struct replay_lane lanes[2 * TRACKS_MAX_OBJECTS];

    struct rules_input frame;
    struct scene_object objects[TRACKS_MAX_OBJECTS];
};

/* `replay` must be zeroed. Only one may run on a connection. */
void replay_begin(struct path_replay *replay, struct sql *sql, const struct camera_period *period,
                  float aspect);

/* Fills replay->frame, whose objects are replay->objects. The last frame is empty. */
bool replay_next(struct path_replay *replay);

/* Two runs of a camera may overlap and use the same ids (see struct trail_span), so a frame's
 * objects have aliases instead. This gives what one stands for. */
struct stored_object {
    uint32_t run, id;
};
struct stored_object replay_identify(const struct path_replay *replay, uint32_t alias);
