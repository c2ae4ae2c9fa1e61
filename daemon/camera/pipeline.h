/* Decoded frames in, tracks and events out: the one path that `vigil run` and `vigil analyze`
 * share. It has no clock or thread of its own. One thread at a time. */
#pragma once

#include "api/service.h"
#include "daemon/classify/classifier.h"
#include "daemon/ingest/decode/framer.h"
#include "daemon/ingest/sleep/policy.h"
#include "daemon/scene/scene.h"
#include "daemon/store/checkpoint.h"

struct pipeline;

/* Copies `settings`. The stream, and the classifier, which may be NULL, must outlive the pipeline.
 */
struct pipeline *pipeline_create(struct vision_stream *stream, struct classifier *classifier,
                                 const struct camera_settings *settings, struct error *error);
void pipeline_destroy(struct pipeline *pipeline);

/* Takes settings with the same framing. They hold from the next frame, and the model is kept unless
 * its shape changes. */
bool pipeline_configure(struct pipeline *pipeline, const struct camera_settings *settings,
                        struct error *error);

/* `out` is valid until the next call that fills one. A failure loses only that frame. */
bool pipeline_process(struct pipeline *pipeline, const struct video_frame *frame,
                      struct scene_output *out, struct error *error);

/* See classifier_set_sharpener(). */
void pipeline_sharpen_looks(struct pipeline *pipeline, struct look_sharpener sharpener);

/* Of the last frame processed. */
enum activity_level pipeline_activity(const struct pipeline *pipeline);
struct decoded_view pipeline_view(const struct pipeline *pipeline);

/* Tests a frame against the frozen model, and leaves the pipeline as it was. What cannot be tested
 * counts as a blob, so that processing it reports the cause. */
enum activity_level pipeline_probe(struct pipeline *pipeline, const struct video_frame *frame);

/* The pictures have stopped: ends the open events. More frames may follow. */
void pipeline_finish(struct pipeline *pipeline, struct scene_output *out);

/* Accepts the view from the next frame on as the proper one, and learns it afresh. */
void pipeline_reset(struct pipeline *pipeline);

/* Fills in the model and the view, for checkpoint_free(). */
bool pipeline_save(struct pipeline *pipeline, struct checkpoint *out, struct error *error);

/* Call it before processing `first`, which gives the model its size. After a failure the pipeline
 * starts cold. */
bool pipeline_restore(struct pipeline *pipeline, const struct video_frame *first,
                      const struct checkpoint *checkpoint, struct error *error);

/* Makes a picture of the last frame processed, which must be `frame`, for the caller to free.
 * `width` and `height` apply to VIEW_FRAME and VIEW_BACKGROUND. */
bool pipeline_read(struct pipeline *pipeline, const struct video_frame *frame, enum view_kind kind,
                   int width, int height, struct image *out, struct error *error);
