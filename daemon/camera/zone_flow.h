/* Dense flow in the zones that ask for it, frame after frame. One thread at a time. */
#pragma once

#include "base/records.h"
#include "config/settings.h"
#include "gpu/vision.h"

/* Starts zeroed, and holds nothing while no zone has `flow = on`. */
struct zone_flows {
    bool started;
    struct vision_vector shake; /* of the previous frame */
    struct vision_flow *flow;
    int width, height;
    int count;
    struct zone_flow zones[VISION_FLOW_MAX_ZONES];
};

/* Measures `zones` between the previous frame and `view`, of which `motion` is the analysis. */
bool zone_flows_update(struct zone_flows *flows, struct vision_stream *stream,
                       const struct camera_settings *settings, const struct vision_frame *view,
                       const struct vision_motion_result *motion, float elapsed_s,
                       struct error *error);

/* Frees and zeroes it; call it also when the rules or the picture's shape have changed. */
void zone_flows_clear(struct zone_flows *flows);
