/* One model and its workers, which serve the looks of all cameras from a bounded queue. */
#pragma once

#include "base/status.h"
#include "daemon/classify/crop.h"
#include "daemon/scene/looks.h"

enum {
    CLASSIFIER_MAX_QUEUED = 256,
};

struct classifier;

/* It has no model yet. A `patient` one, for files, drops no look and makes its client wait for the
 * answers, so that results do not depend on the machine's speed. */
struct classifier *classifier_create(bool patient, struct error *error);
/* After its clients. Waits for the looks that are running. NULL is ignored. */
void classifier_destroy(struct classifier *classifier);

/* Loads the model, unless the settings and the file are as they were. That blocks the caller only;
 * one thread at a time. After a failure the earlier model stays, and the status says why. */
bool classifier_configure(struct classifier *classifier, const struct classifier_settings *settings,
                          struct error *error);

/* Any thread. */
void classifier_status(struct classifier *classifier, struct classifier_status *out);
bool classifier_has_model(struct classifier *classifier);

/* One camera's way to the classifier. One thread at a time. */
struct classifier_client;

/* NULL when out of memory. */
struct classifier_client *classifier_join(struct classifier *classifier);
/* Returns at once, and abandons its looks. NULL is ignored. */
void classifier_leave(struct classifier_client *client);

/* Says whether the camera has a rule with `classes`, so that the status can miss a model. */
void classifier_note_filters(struct classifier_client *client, bool has_filters);

/* Somebody who can get a sharper crop, but not at once. `take` is offered a look in doubt whose
 * crop has fewer pixels than the network takes, within classifier_ask(). If it returns true, the
 * look waits for classifier_resume(), which must come before classifier_leave(). */
struct look_job;
struct look_sharpener {
    bool (*take)(void *context, struct look_job *job, const struct crop_source *source,
                 struct box box);
    void *context;
};
void classifier_set_sharpener(struct classifier_client *client, struct look_sharpener sharpener);

/* These two from any thread. `view` is where the camera's picture lies in the source's frame. */
void classifier_replace_crop(struct look_job *job, const struct crop_source *source,
                             struct box view);
void classifier_resume(struct look_job *job);

/* Crops for at most LOOKS_PER_FRAME looks and queues them. A look that finds no room, or cannot be
 * cropped, is answered as failed. */
void classifier_ask(struct classifier_client *client, const struct crop_source *source,
                    const struct look *looks, int count);

struct classifier_reply {
    bool working; /* there is a model, and it is not failing */
    int answer_count;
    const struct look_answer *answers; /* valid until the next reply */
};

/* Takes the answers that have come. Call it before each classifier_ask(). It fails only for a
 * patient classifier, when a look did. */
bool classifier_collect(struct classifier_client *client, struct classifier_reply *out,
                        struct error *error);
