/* Connects to a camera's stream once, and says what it sends. Any thread; blocks. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

#include <semaphore.h>

enum {
    PROBE_TEXT_SIZE = 128
};

struct probe_params {
    const struct camera_settings *settings;
    bool record_url; /* in place of `url`, of which a little is decoded in software */
    /* Also time the keyframes, for a few seconds at most. Video without any then counts as working.
     */
    bool keyframes;
    sem_t *video_came; /* NULL, or posted when the first keyframe shows that the login works */
};

struct probe_result {
    const char *codec; /* static; NULL, with no size or rate, if no keyframe came */
    int width, height;
    double fps;
    double keyframe_s;  /* between two, or for how long none came; 0 if they were not timed */
    bool login_refused; /* or needed; this is also set on failure */
};

/* The error is what the daemon would show. */
bool probe_stream(const struct probe_params *params, struct probe_result *out, struct error *error);

/* "h264, 640x360, 15.0 fps"; returns `text`. */
const char *probe_describe(const struct probe_result *result, char text[static PROBE_TEXT_SIZE]);
