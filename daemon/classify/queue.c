/* The way of a look: from its camera into the queue, through a worker, and back. */
#include "base/clock.h"
#include "daemon/classify/contrast.h"
#include "daemon/classify/state.h"
#include "daemon/machine.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A failing model is left alone for this long, and then tried again. */
static const double PAUSE_S = 5;
/* How long the status remembers a first look that was dropped or late. */
static const double BEHIND_S = 10;

enum {
    /* With room for a frame's refused looks, so that each of those is answered too. */
    CLIENT_JOBS = LOOKS_IN_FLIGHT + LOOKS_PER_FRAME,
    WORKER_NICENESS = 5, /* frames go first */
};

enum job_state {
    JOB_FREE,
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_ANSWERED,
};

struct look_job {
    TAILQ_ENTRY(look_job) link;
    enum job_state state;
    struct classifier_client *client;
    struct shared_model *model; /* in use from its asking to its answer */
    bool urgent, equalised;
    double asked_s;
    struct crop crop;
    struct look_answer answer;
};

struct classifier_client {
    struct classifier *classifier;
    struct look_sharpener sharpener;
    bool has_filters;
    bool has_left; /* whoever answers its last look frees it */
    int unanswered, uncollected;
    struct look_job jobs[CLIENT_JOBS];
    struct look_answer answers[CLIENT_JOBS];
};

static struct look_queue *queue_of(struct classifier *classifier, const struct look_job *job)
{
    return job->urgent ? &classifier->first_looks : &classifier->later_looks;
}

static void dequeue(struct classifier *classifier, struct look_job *job)
{
    TAILQ_REMOVE(queue_of(classifier, job), job, link);
    classifier->totals.queued--;
    job->state = JOB_RUNNING;
}

/* Hands a running job back to its client. It may let go of the lock for a while. */
static void finish(struct classifier *classifier, struct look_job *job, bool ok)
{
    classifier_release_model(classifier, job->model);
    crop_free(&job->crop);
    job->answer.failed = !ok;
    job->state = JOB_ANSWERED;
    job->client->uncollected++;
    job->client->unanswered--;
    pthread_cond_broadcast(&classifier->work_done);
}

static void free_if_gone(struct classifier_client *client)
{
    if (client->has_left && !client->unanswered)
        free(client);
}

static void drop(struct classifier *classifier, struct look_job *job)
{
    classifier->totals.dropped++;
    if (job->urgent)
        classifier->behind_until_s = clock_monotonic_s() + BEHIND_S;
    finish(classifier, job, false);
}

static bool is_late(const struct classifier *classifier, const struct look_job *job)
{
    return !classifier->patient && clock_monotonic_s() - job->asked_s > CLASS_WAIT_S;
}

bool classifier_is_behind(const struct classifier *classifier)
{
    const struct look_job *oldest = TAILQ_FIRST(&classifier->first_looks);
    return clock_monotonic_s() < classifier->behind_until_s ||
           (oldest && is_late(classifier, oldest));
}

/* `cause` is NULL after a success. */
static void count_outcome(struct classifier *classifier, const struct error *cause)
{
    classifier->failures = cause ? classifier->failures + 1 : 0;
    if (!cause)
        return;
    classifier->totals.failed++;
    classifier->look_error = *cause;
    if (classifier->failures >= FAILURES_TO_PAUSE)
        classifier->paused_until_s = clock_monotonic_s() + PAUSE_S;
}

static void run(struct classifier *classifier, struct look_job *job)
{
    struct error cause;
    classifier->busy_workers++;
    pthread_mutex_unlock(&classifier->lock);
    double start_s = machine_thread_cpu_used_s();
    const struct vision_picture *picture = &job->crop.picture;
    if (job->equalised)
        contrast_equalise(picture->planes[0], picture->width, picture->height);
    bool ok = model_look(&job->model->model, &job->crop, &job->answer, &cause);
    double used_s = machine_thread_cpu_used_s() - start_s;
    pthread_mutex_lock(&classifier->lock);
    classifier->busy_workers--;
    classifier->totals.looks++;
    classifier->totals.inference_s += used_s;
    if (job->model == classifier->model)
        count_outcome(classifier, ok ? NULL : &cause);
    if (job->urgent && is_late(classifier, job))
        classifier->behind_until_s = clock_monotonic_s() + BEHIND_S;
    finish(classifier, job, ok);
}

void *classifier_work(void *argument)
{
    struct classifier *classifier = argument;
    pthread_setname_np(pthread_self(), "classifier");
    if (!classifier->patient)
        setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + WORKER_NICENESS);
    pthread_mutex_lock(&classifier->lock);
    while (!classifier->stopping) {
        struct look_job *job = TAILQ_FIRST(&classifier->first_looks);
        job = job ? job : TAILQ_FIRST(&classifier->later_looks);
        if (!job || classifier->busy_workers >= classifier->max_busy_workers) {
            pthread_cond_wait(&classifier->work_came, &classifier->lock);
            continue;
        }
        dequeue(classifier, job);
        if (is_late(classifier, job))
            drop(classifier, job);
        else
            run(classifier, job);
        free_if_gone(job->client);
    }
    pthread_mutex_unlock(&classifier->lock);
    return NULL;
}

struct classifier_client *classifier_join(struct classifier *classifier)
{
    struct classifier_client *client = calloc(1, sizeof *client);
    if (client)
        client->classifier = classifier;
    return client;
}

void classifier_leave(struct classifier_client *client)
{
    if (!client)
        return;
    struct classifier *classifier = client->classifier;
    classifier_note_filters(client, false);
    pthread_mutex_lock(&classifier->lock);
    for (struct look_job *job = client->jobs; job < client->jobs + CLIENT_JOBS; job++) {
        if (client->unanswered && job->state == JOB_QUEUED) {
            dequeue(classifier, job);
            finish(classifier, job, false);
        }
    }
    client->has_left = true;
    free_if_gone(client);
    pthread_mutex_unlock(&classifier->lock);
}

void classifier_note_filters(struct classifier_client *client, bool has_filters)
{
    pthread_mutex_lock(&client->classifier->lock);
    client->classifier->filtering_clients += has_filters - client->has_filters;
    client->has_filters = has_filters;
    pthread_mutex_unlock(&client->classifier->lock);
}

/* A first look takes the place of the oldest later one. */
static bool make_room(struct classifier *classifier, const struct look_job *job)
{
    while (classifier->totals.queued >= CLASSIFIER_MAX_QUEUED) {
        struct look_job *oldest = TAILQ_FIRST(&classifier->later_looks);
        if (!job->urgent || !oldest)
            return false;
        dequeue(classifier, oldest);
        drop(classifier, oldest);
        free_if_gone(oldest->client);
    }
    return true;
}

static void enqueue(struct classifier *classifier, struct look_job *job)
{
    job->state = JOB_QUEUED;
    TAILQ_INSERT_TAIL(queue_of(classifier, job), job, link);
    pthread_cond_signal(&classifier->work_came);
}

void classifier_set_sharpener(struct classifier_client *client, struct look_sharpener sharpener)
{
    client->sharpener = sharpener;
}

static bool goes_to_sharpener(struct look_job *job, const struct crop_source *source,
                              const struct look *look)
{
    const struct look_sharpener *sharpener = &job->client->sharpener;
    bool is_enlarged = 4 * job->crop.picture.height <= 3 * job->crop.covered.height;
    return look->in_doubt && is_enlarged && sharpener->take &&
           sharpener->take(sharpener->context, job, source, look->box);
}

void classifier_replace_crop(struct look_job *job, const struct crop_source *source,
                             struct box view)
{
    struct crop sharp;
    if (!crop_read(source, box_in_view(job->crop.area, view), job->model->model.shape, &sharp,
                   NULL))
        return;
    struct box frame = {-view.x / view.width, -view.y / view.height, 1 / view.width,
                        1 / view.height};
    sharp.area = box_in_view(sharp.area, frame);
    crop_free(&job->crop);
    job->crop = sharp;
}

void classifier_resume(struct look_job *job)
{
    struct classifier *classifier = job->client->classifier;
    pthread_mutex_lock(&classifier->lock);
    enqueue(classifier, job);
    pthread_mutex_unlock(&classifier->lock);
}

/* Its place in the queue is counted before the crop is made, so that a refusal costs nothing. */
static void submit(struct classifier *classifier, struct look_job *job,
                   const struct crop_source *source, const struct look *look)
{
    if (!job->model || job->client->unanswered > LOOKS_IN_FLIGHT || !make_room(classifier, job)) {
        drop(classifier, job);
        return;
    }
    struct error cause;
    classifier->totals.queued++;
    pthread_mutex_unlock(&classifier->lock);
    bool cropped = crop_read(source, look->box, job->model->model.shape, &job->crop, &cause);
    bool waits = cropped && goes_to_sharpener(job, source, look);
    pthread_mutex_lock(&classifier->lock);
    if (!waits)
        enqueue(classifier, job);
    if (cropped)
        return;
    dequeue(classifier, job);
    count_outcome(classifier, &cause);
    finish(classifier, job, false);
}

void classifier_ask(struct classifier_client *client, const struct crop_source *source,
                    const struct look *looks, int count)
{
    struct classifier *classifier = client->classifier;
    pthread_mutex_lock(&classifier->lock);
    const struct look *look = looks;
    for (struct look_job *job = client->jobs;
         job < client->jobs + CLIENT_JOBS && look < looks + count; job++) {
        if (job->state != JOB_FREE)
            continue;
        *job = (struct look_job){.state = JOB_RUNNING,
                                 .client = client,
                                 .model = classifier->model,
                                 .urgent = look->urgent,
                                 .equalised = look->equalised,
                                 .asked_s = clock_monotonic_s(),
                                 .answer.ticket = look->ticket};
        if (job->model)
            job->model->users++;
        client->unanswered++;
        submit(classifier, job, source, look++);
    }
    pthread_mutex_unlock(&classifier->lock);
}

/* Until its camera has the answer. One that failed counts as never answered. */
static void count_first_look(struct latency_histogram *histogram, const struct look_job *job)
{
    double waited_s = clock_monotonic_s() - job->asked_s;
    histogram->counts[latency_bucket(job->answer.failed ? INFINITY : waited_s)]++;
    histogram->sum_s += waited_s;
}

bool classifier_collect(struct classifier_client *client, struct classifier_reply *out,
                        struct error *error)
{
    struct classifier *classifier = client->classifier;
    pthread_mutex_lock(&classifier->lock);
    while (classifier->patient && client->unanswered)
        pthread_cond_wait(&classifier->work_done, &classifier->lock);
    *out = (struct classifier_reply){
        .working = classifier->model && clock_monotonic_s() >= classifier->paused_until_s,
        .answers = client->answers,
    };
    for (struct look_job *job = client->jobs; client->uncollected; job++) {
        if (job->state != JOB_ANSWERED)
            continue;
        if (job->urgent)
            count_first_look(&classifier->totals.first_looks, job);
        client->answers[out->answer_count++] = job->answer;
        client->uncollected--;
        job->state = JOB_FREE;
    }
    bool ok = !classifier->patient || !classifier->totals.failed ||
              error_set(error, ERROR_FAILED, "the model fails: %s", classifier->look_error.message);
    pthread_mutex_unlock(&classifier->lock);
    return ok;
}
