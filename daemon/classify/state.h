/* The inside of the classifier, shared by its model (classifier.c) and its queue (queue.c). */
#pragma once

#include "daemon/classify/classifier.h"
#include "daemon/classify/model.h"

#include <pthread.h>
#include <sys/queue.h>
#include <sys/stat.h>

enum {
    /* This many failures in a row mean that the model is failing. */
    FAILURES_TO_PAUSE = 3,
};

/* It outlives a change of model while looks that were cropped for it remain. */
struct shared_model {
    struct model model;
    int users;
};

TAILQ_HEAD(look_queue, look_job);

struct classifier {
    bool patient;

    /* classifier_configure()'s own. */
    struct classifier_settings settings;
    struct stat file; /* as it was when last read; zero when it was missing */
    int started_workers;
    pthread_t workers[CLASSIFIER_MAX_WORKERS];

    pthread_mutex_t lock; /* guards the rest, and the clients' jobs */
    pthread_cond_t work_came, work_done;
    bool stopping;
    int busy_workers, max_busy_workers;
    struct shared_model *model;
    struct look_queue first_looks, later_looks; /* oldest first */
    int filtering_clients;
    struct error load_error, look_error;
    int failures; /* in a row */
    double paused_until_s, behind_until_s;
    struct classifier_status totals; /* the counts */
};

/* A worker's thread. */
void *classifier_work(void *argument);

/* These need the lock. Whether the oldest look has waited too long, or one lately did. */
bool classifier_is_behind(const struct classifier *classifier);
/* Gives up one use, and lets go of the lock while it closes the model. NULL is ignored. */
void classifier_release_model(struct classifier *classifier, struct shared_model *model);
