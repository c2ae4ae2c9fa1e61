/* What one camera's measurements mean: objects, rejected candidates, tampering and events.
 * Plain data in and out: no I/O, no clock of its own, no allocation per frame. The same input
 * gives the same output. One thread at a time per scene. */
#pragma once

#include "base/records.h"
#include "daemon/scene/looks.h"
#include "daemon/scene/rules/rules.h"
#include "gpu/vision.h"

#include <stddef.h>

struct scene;

struct scene_input {
    const struct vision_motion_result *motion; /* its size may change from frame to frame */
    struct scene_time time;
    bool keyframe;
    bool slept; /* the frames since the last were quiet and left out, so it counts for them all */
    double read_s; /* see event_book_begin_frame() */
    bool damaged;  /* the picture is known to be corrupt: nothing new is believed */
    int flow_count;
    const struct zone_flow *flows; /* optional; passed on to the rules and the tracks */
    bool classifying;              /* a model is working, so looks may be asked for */
    int answer_count;
    const struct look_answer *answers; /* those that have come since the last frame */
    /* Optional. Asked for each object before the rules run; returns 0 when unknown. */
    float (*distance_m)(void *context, const struct tracked_object *object);
    void *distance_context;
};

/* Its arrays belong to the scene, and are valid until the next call that fills an output. */
struct scene_output {
    struct tracks tracks;            /* all but `camera` and `frame`, which are the caller's */
    const uint64_t *rejected_counts; /* [REJECTION_COUNT]: candidates turned down, ever */
    const struct vision_feedback *feedback; /* for the next frame; the address never changes */
    int look_count; /* at most LOOKS_PER_FRAME, to be cropped from this frame */
    const struct look *looks;
    int change_count;
    const struct event_change *changes;
};

/* Copies what it needs of `settings`. NULL when out of memory. */
struct scene *scene_create(const struct camera_settings *settings);
void scene_destroy(struct scene *scene);

/* Takes new settings and keeps the tracks. Events of rules that are gone end with the next frame.
 * False when out of memory; the old settings then stay. */
bool scene_configure(struct scene *scene, const struct camera_settings *settings);

void scene_update(struct scene *scene, const struct scene_input *input, struct scene_output *out);

/* The step of an update that acts on what the rules found about `objects`. */
void scene_apply_findings(const struct findings *findings, struct scene_object *objects,
                          int object_count, struct event_book *book);

/* Whether the last frame had an open event or an object. A gap in the background, which a starved
 * encoder also makes, counts only while a rule is timing it. */
bool scene_is_occupied(const struct scene *scene);

/* Whether the last frame had a blob that may become one, and is no known nuisance. */
bool scene_has_blob(const struct scene *scene);

/* Whether that has lasted longer than an insect or a raindrop does, or the view is in doubt. */
bool scene_is_stirred(const struct scene *scene);

/* Whether a frame with these measurements has such a blob, or would put the view in doubt. */
bool scene_would_stir(const struct scene *scene, const struct vision_motion_result *motion);

/* The pictures have stopped: ends every open event at its last known time and drops the tracks.
 * The scene can be updated again; it keeps its reference view, and ids go on counting. */
void scene_finish(struct scene *scene, struct scene_output *out);

/* Accepts what the camera sees from the next frame on as its proper view: a tamper event ends
 * there, and the feedback asks for a new background. */
void scene_reset(struct scene *scene);

/* The long-term view that tampering is measured against, as versioned bytes for a checkpoint.
 * Returns the size needed, and writes only if it fits `capacity`; 0 while there is no view yet. */
size_t scene_export_view(const struct scene *scene, void *out, size_t capacity);

/* False, with nothing changed, when the bytes are not a view that this version wrote. */
bool scene_import_view(struct scene *scene, const void *bytes, size_t size);
