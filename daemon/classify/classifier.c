/* The classifier's model, its threads and its status. */
#include "daemon/classify/state.h"
#include "daemon/log.h"
#include "daemon/machine.h"

#include <libavutil/common.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_AUTO_WORKERS = 8
};

struct classifier *classifier_create(bool patient, struct error *error)
{
    struct classifier *classifier = calloc(1, sizeof *classifier);
    if (!classifier) {
        error_no_memory(error);
        return NULL;
    }
    classifier->patient = patient;
    pthread_mutex_init(&classifier->lock, NULL);
    pthread_cond_init(&classifier->work_came, NULL);
    pthread_cond_init(&classifier->work_done, NULL);
    TAILQ_INIT(&classifier->first_looks);
    TAILQ_INIT(&classifier->later_looks);
    return classifier;
}

void classifier_destroy(struct classifier *classifier)
{
    if (!classifier)
        return;
    pthread_mutex_lock(&classifier->lock);
    classifier->stopping = true;
    classifier_release_model(classifier, classifier->model);
    pthread_cond_broadcast(&classifier->work_came);
    pthread_mutex_unlock(&classifier->lock);
    for (int i = 0; i < classifier->started_workers; i++)
        pthread_join(classifier->workers[i], NULL);
    pthread_cond_destroy(&classifier->work_came);
    pthread_cond_destroy(&classifier->work_done);
    pthread_mutex_destroy(&classifier->lock);
    free(classifier);
}

void classifier_release_model(struct classifier *classifier, struct shared_model *model)
{
    if (!model || --model->users > 0)
        return;
    pthread_mutex_unlock(&classifier->lock);
    model_close(&model->model);
    free(model);
    pthread_mutex_lock(&classifier->lock);
}

/* Fewer than were wanted will do. */
static bool start_workers(struct classifier *classifier, int count, struct error *error)
{
    int cause = 0;
    while (classifier->started_workers < count && !cause) {
        pthread_t *thread = &classifier->workers[classifier->started_workers];
        cause = pthread_create(thread, NULL, classifier_work, classifier);
        classifier->started_workers += !cause;
    }
    return classifier->started_workers > 0 ||
           error_set(error, ERROR_UNAVAILABLE, "cannot start a thread: %s", strerror(cause));
}

static struct shared_model *load(const struct classifier_settings *settings, struct error *error)
{
    struct shared_model *shared = calloc(1, sizeof *shared);
    if (!shared) {
        error_no_memory(error);
        return NULL;
    }
    shared->users = 1;
    if (model_open(&shared->model, settings->model, settings->provider, MODEL_LOOK_SIDE, error))
        return shared;
    free(shared);
    return NULL;
}

/* Notes the file's state, and returns whether the model has to be read again. */
static bool has_changed(struct classifier *classifier, const struct classifier_settings *settings)
{
    struct stat file = {0}, *known = &classifier->file;
    stat(settings->model, &file);
    bool same = strcmp(settings->model, classifier->settings.model) == 0 &&
                settings->provider == classifier->settings.provider &&
                settings->workers == classifier->settings.workers && file.st_ino == known->st_ino &&
                file.st_size == known->st_size && file.st_ctim.tv_sec == known->st_ctim.tv_sec &&
                file.st_ctim.tv_nsec == known->st_ctim.tv_nsec;
    classifier->settings = *settings;
    *known = file;
    return !same || classifier->load_error.kind == ERROR_UNAVAILABLE;
}

static void replace_model(struct classifier *classifier, const struct classifier_settings *settings)
{
    struct error cause = {0};
    struct shared_model *model = NULL;
    int workers = settings->workers > 0 ? settings->workers
                                        : av_clip((int)machine_cores() / 2, 1, MAX_AUTO_WORKERS);
    if (settings->model[0] && start_workers(classifier, workers, &cause))
        model = load(settings, &cause);
    if (model && !classifier->patient)
        log_info("classes come from %s: %s, %dx%d, on %s", settings->model,
                 model->model.layout->name, model->model.shape.width, model->model.shape.height,
                 network_provider(model->model.network));

    pthread_mutex_lock(&classifier->lock);
    classifier->load_error = cause;
    classifier->max_busy_workers = workers;
    if (cause.kind == ERROR_NONE) {
        FFSWAP(struct shared_model *, model, classifier->model);
        classifier->failures = 0;
        classifier->paused_until_s = classifier->behind_until_s = 0;
        classifier_release_model(classifier, model);
    }
    pthread_mutex_unlock(&classifier->lock);
}

bool classifier_configure(struct classifier *classifier, const struct classifier_settings *settings,
                          struct error *error)
{
    if (has_changed(classifier, settings))
        replace_model(classifier, settings);
    const struct error *cause = &classifier->load_error;
    return cause->kind == ERROR_NONE || error_set(error, cause->kind, "%s", cause->message);
}

static enum classifier_state describe(const struct classifier *classifier, char *problem)
{
    static const char UNFILTERED[] = "rules with `classes` count every object";
    bool refused = classifier->load_error.kind != ERROR_NONE;
    if (!classifier->model && refused) {
        snprintf(problem, STATUS_TEXT_SIZE, "%s: %s", UNFILTERED, classifier->load_error.message);
        return CLASSIFIER_DOWN;
    }
    if (!classifier->model) {
        if (classifier->filtering_clients)
            snprintf(problem, STATUS_TEXT_SIZE, "%s: [classifier] has no model", UNFILTERED);
        return CLASSIFIER_OFF;
    }
    if (classifier->failures >= FAILURES_TO_PAUSE) {
        snprintf(problem, STATUS_TEXT_SIZE, "%s: the model fails: %s", UNFILTERED,
                 classifier->look_error.message);
        return CLASSIFIER_DOWN;
    }
    if (classifier_is_behind(classifier)) {
        snprintf(problem, STATUS_TEXT_SIZE,
                 "the classifier is behind, so rules with `classes` count objects that it has not "
                 "named; raise `workers` or choose a smaller model");
        return CLASSIFIER_BEHIND;
    }
    if (refused)
        snprintf(problem, STATUS_TEXT_SIZE, "the last good model stays in use: %s",
                 classifier->load_error.message);
    return CLASSIFIER_OK;
}

void classifier_status(struct classifier *classifier, struct classifier_status *out)
{
    pthread_mutex_lock(&classifier->lock);
    *out = classifier->totals;
    out->state = describe(classifier, out->problem);
    if (classifier->model) {
        const struct model *model = &classifier->model->model;
        out->layout = model->layout->name;
        out->provider = network_provider(model->network);
        out->width = model->shape.width;
        out->height = model->shape.height;
    }
    pthread_mutex_unlock(&classifier->lock);
}

bool classifier_has_model(struct classifier *classifier)
{
    pthread_mutex_lock(&classifier->lock);
    bool has_model = classifier->model;
    pthread_mutex_unlock(&classifier->lock);
    return has_model;
}
