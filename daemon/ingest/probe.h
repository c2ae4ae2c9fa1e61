/* One trial connection to a camera. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

struct probe_result {
    const char *codec; /* static */
    int width, height;
    double fps;
};

/* Connects once and decodes about a second of video in software. Blocks for at most 10 s on a dead
 * camera, and until the first keyframe on a live one. Several threads may probe at once.
 * The error is the one that the daemon would show for this camera. */
bool probe_camera(const struct camera_settings *settings, struct probe_result *out,
                  struct error *error);
