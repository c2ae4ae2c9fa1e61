/* The classifier's one worker, with a model that answers only when the test lets it, and a clock
 * that moves only when the test moves it. */
#include "daemon/classify/classifier.h"
#include "daemon/classify/model.h"
#include "tests/support/backends.h"
#include "tests/support/frames.h"
#include "tests/support/wrap.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    CAMERAS = CLASSIFIER_MAX_QUEUED / LOOKS_IN_FLIGHT + 1,
    LAST = CAMERAS - 1,
};

static atomic_int now_s;
static atomic_bool failing;
static atomic_uint running_ticket;
static atomic_int shown_level;
static sem_t started, allowed;
static struct classifier *classifier;
static struct vision_stream *stream;
static struct classifier_client *cameras[CAMERAS];
static int answered[CAMERAS], failed[CAMERAS];

WRAP(double, clock_monotonic_s, void)
{
    return now_s;
}

WRAP(const char *, network_provider, const struct network *network)
{
    (void)network;
    return "cpu";
}

WRAP(bool, model_open, struct model *model, const char *path, enum provider_choice provider,
     int side, struct error *error)
{
    (void)path, (void)provider, (void)side, (void)error;
    static const struct layout layout = {.name = "test"};
    *model = (struct model){.shape = {32, 32}, .layout = &layout};
    return true;
}

WRAP(bool, model_look, const struct model *model, const struct crop *crop, struct look_answer *out,
     struct error *error)
{
    shown_level = crop->picture.planes[0][0];
    running_ticket = out->ticket;
    sem_post(&started);
    sem_wait(&allowed);
    out->count = 0;
    return (model->layout && !failing) || error_set(error, ERROR_FAILED, "broken");
}

static int set_up(void **state)
{
    (void)state;
    now_s = 100;
    stream = baseline_stream();
    failing = false;
    sem_init(&started, 0, 0);
    sem_init(&allowed, 0, 0);
    classifier = classifier_create(false, NULL);
    for (int i = 0; i < CAMERAS; i++) {
        cameras[i] = classifier_join(classifier);
        answered[i] = failed[i] = 0;
    }
    return !classifier_configure(classifier, &(struct classifier_settings){"a", .workers = 1},
                                 NULL);
}

static int tear_down(void **state)
{
    for (int i = 0; i < CAMERAS; i++)
        classifier_leave(cameras[i]);
    sem_post(&allowed);
    classifier_destroy(classifier);
    return backend_teardown(state);
}

/* Returns whether the classifier is working. */
static bool collect(int camera)
{
    struct classifier_reply reply;
    assert_true(classifier_collect(cameras[camera], &reply, NULL));
    answered[camera] += reply.answer_count;
    for (int i = 0; i < reply.answer_count; i++)
        failed[camera] += reply.answers[i].failed;
    return reply.working;
}

static void ask(int camera, uint32_t ticket, bool urgent, int count)
{
    static const uint8_t pixels[64 * 64];
    struct crop_source source = {stream, frame_packed(pixels, 64, 64, 1), 1};
    for (int i = 0; i < count; i++) {
        classifier_ask(cameras[camera], &source,
                       &(struct look){ticket, {0, 0, 1, 1}, .urgent = urgent}, 1);
        collect(camera);
    }
}

static void await_answers(int camera, int count)
{
    for (collect(camera); answered[camera] < count; collect(camera))
        usleep(1000);
}

static struct classifier_status status(void)
{
    struct classifier_status out;
    classifier_status(classifier, &out);
    return out;
}

/* One look runs, and the queue is full. */
static void overload(bool urgent)
{
    ask(LAST, 0, urgent, 1);
    sem_wait(&started);
    for (int camera = 0; camera < LAST; camera++)
        ask(camera, 1, urgent, LOOKS_IN_FLIGHT);
    assert_int_equal(status().queued, CLASSIFIER_MAX_QUEUED);
    assert_int_equal(status().state, CLASSIFIER_OK);
}

static void a_first_look_displaces_later_ones_and_goes_first(void **state)
{
    (void)state;
    overload(false);
    ask(LAST, 2, false, 1);
    assert_int_equal(failed[LAST], 1);
    ask(LAST, 3, true, 1);
    collect(0);
    assert_true(failed[0] == 1 && failed[LAST] == 1);
    assert_int_equal(status().queued, CLASSIFIER_MAX_QUEUED);
    assert_int_equal(status().state, CLASSIFIER_OK);
    sem_post(&allowed);
    sem_wait(&started);
    assert_int_equal(running_ticket, 3);
}

static void overload_is_shown_and_every_look_is_answered_once(void **state)
{
    (void)state;
    overload(true);
    ask(LAST, 2, true, 100);
    assert_int_equal(failed[LAST], 100);
    assert_int_equal(status().state, CLASSIFIER_BEHIND);
    assert_non_null(strstr(status().problem, "behind"));

    now_s += CLASS_WAIT_S + 1;
    sem_post(&allowed);
    for (int camera = 0; camera < LAST; camera++) {
        await_answers(camera, LOOKS_IN_FLIGHT);
        assert_true(answered[camera] == LOOKS_IN_FLIGHT && failed[camera] == LOOKS_IN_FLIGHT);
    }
    await_answers(LAST, 101);
    assert_int_equal(status().looks, 1);
    assert_int_equal(status().dropped, 100 + CLASSIFIER_MAX_QUEUED);
    assert_int_equal(status().first_looks.counts[LATENCY_BUCKETS], status().dropped);
    now_s += 60;
    assert_int_equal(status().state, CLASSIFIER_OK);
}

static void one_camera_cannot_fill_the_queue_and_a_stuck_model_is_shown(void **state)
{
    (void)state;
    ask(0, 0, true, 1);
    sem_wait(&started);
    ask(1, 0, true, 1);
    ask(0, 0, false, CLASSIFIER_MAX_QUEUED);
    assert_int_equal(status().queued, LOOKS_IN_FLIGHT);
    assert_int_equal(status().state, CLASSIFIER_OK);
    now_s += CLASS_WAIT_S + 1;
    assert_int_equal(status().state, CLASSIFIER_BEHIND);
}

static void a_failing_model_is_paused_and_tried_again(void **state)
{
    (void)state;
    failing = true;
    ask(0, 0, true, 3);
    for (int i = 0; i < 3; i++)
        sem_post(&allowed);
    await_answers(0, 3);
    assert_false(collect(0));
    assert_int_equal(status().state, CLASSIFIER_DOWN);
    now_s += 10;
    failing = false;
    assert_true(collect(0));
    ask(0, 0, true, 1);
    sem_post(&allowed);
    await_answers(0, 4);
    assert_true(failed[0] == 3 && status().state == CLASSIFIER_OK);
}

static void looks_outlive_their_model_and_their_camera(void **state)
{
    (void)state;
    ask(0, 0, true, 2);
    ask(1, 0, true, 1);
    sem_wait(&started);
    assert_true(classifier_configure(classifier, &(struct classifier_settings){0}, NULL));
    classifier_leave(cameras[0]);
    cameras[0] = NULL;
    sem_post(&allowed);
    sem_post(&allowed);
    await_answers(1, 1);
    assert_true(failed[1] == 0 && status().looks == 2 && !collect(1));
}

static void only_a_look_that_asks_for_it_is_equalised(void **state)
{
    (void)state;
    uint8_t pixels[32 * 32];
    for (int i = 0; i < 32 * 32; i++)
        pixels[i] = (uint8_t)(100 + i % 8);
    struct crop_source source = {stream, frame_packed(pixels, 32, 32, 1), 1};
    int levels[2];
    for (int i = 0; i < 2; i++) {
        classifier_ask(cameras[0], &source, &(struct look){1, {0, 0, 1, 1}, .equalised = i}, 1);
        sem_post(&allowed);
        await_answers(0, i + 1);
        levels[i] = shown_level;
    }
    assert_in_range(levels[0], 97, 100);
    assert_in_range(levels[0] - levels[1], 4, 12);
}

#define queue_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        queue_test(a_first_look_displaces_later_ones_and_goes_first),
        queue_test(overload_is_shown_and_every_look_is_answered_once),
        queue_test(one_camera_cannot_fill_the_queue_and_a_stuck_model_is_shown),
        queue_test(a_failing_model_is_paused_and_tried_again),
        queue_test(looks_outlive_their_model_and_their_camera),
        queue_test(only_a_look_that_asks_for_it_is_equalised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
