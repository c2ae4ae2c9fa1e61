/* Turns the tracker's state into what leaves the scene: objects for the rules, the tracks document
 * and feedback for the background model. Positions become fractions of the picture here. */
#pragma once

#include "daemon/scene/tracking/tracker.h"

struct report {
    int object_count;
    struct scene_object objects[TRACKS_MAX_OBJECTS];
    int object_track[TRACKS_MAX_OBJECTS];
    struct tracked_object published[TRACKS_MAX_OBJECTS];
    struct rejected_candidate rejected[TRACKS_MAX_REJECTED];
    struct tracked_point points[VISION_MAX_POINTS];
};

/* Fills in `objects`, for the rules. */
void report_objects(struct report *report, const struct tracker *tracker,
                    const struct tracking_frame *frame);

/* After the rules have run: fills in the size, objects, rejected candidates and points. */
void report_tracks(struct report *report, const struct tracker *tracker,
                   const struct tracking_frame *frame, struct tracks *tracks);

/* After the rules have run: notes which tracks they watch, and fills in the regions. */
void report_feedback(const struct report *report, struct tracker *tracker,
                     const struct tracking_frame *frame, struct vision_feedback *feedback);
