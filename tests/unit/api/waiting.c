/* What depends on time: media tokens, semaphores and the cache's idea of a fresh frame. */
#include "api/http/cache.h"
#include "api/http/semaphore.h"
#include "api/http/tokens.h"
#include "tests/support/unit.h"

#include <math.h>
#include <string.h>

static enum role role_of(struct tokens *tokens, const char *token, double now_s)
{
    struct caller caller;
    return tokens_identify(tokens, token, now_s, &caller) ? caller.role : ROLE_NONE;
}

static void media_tokens_expire_and_follow_rotation(void **state)
{
    (void)state;
    struct tokens tokens = {.mutex = PTHREAD_MUTEX_INITIALIZER,
                            .pair = {"admin-admin-admin", "viewer-viewer-viewer"}};
    char token[TOKEN_SIZE];
    assert_true(tokens_sign_media(&tokens, &(struct caller){0}, 10000, token, NULL));
    assert_int_equal(role_of(&tokens, token, 9999), ROLE_MEDIA);
    assert_int_equal(role_of(&tokens, token, 10000), ROLE_NONE);
    assert_int_equal(role_of(&tokens, token, 5000), ROLE_NONE);
    for (size_t i = 0; token[i]; i++) {
        token[i] ^= 1;
        assert_int_equal(role_of(&tokens, token, 9999), ROLE_NONE);
        token[i] ^= 1;
    }
    assert_int_equal(role_of(&tokens, "admin-admin-admi", 0), ROLE_NONE);
    assert_int_equal(role_of(&tokens, "admin-admin-admin2", 0), ROLE_NONE);
    tokens.pair.viewer[0] = 'V';
    assert_int_equal(role_of(&tokens, token, 9999), ROLE_NONE);
}

static void a_full_gate_refuses_at_the_deadline(void **state)
{
    (void)state;
    struct semaphore semaphore;
    struct error error;
    semaphore_init(&semaphore, 1, "testing");
    assert_true(semaphore_acquire(&semaphore, 0, &error));
    assert_false(semaphore_acquire(&semaphore, clock_monotonic_s() + 0.01, &error));
    assert_int_equal(error.kind, ERROR_UNAVAILABLE);
    semaphore_release(&semaphore);
    assert_true(semaphore_acquire(&semaphore, 0, &error));
    semaphore_close(&semaphore);
    assert_false(semaphore_acquire(&semaphore, clock_monotonic_s() + 3600, &error));
}

static bool make(const struct cache_request *request, struct rendering *out, struct error *error)
{
    (void)error;
    out->frame = request->newest->frame;
    out->time = request->newest->time;
    return true;
}

static void the_cache_never_serves_an_older_frame(void **state)
{
    (void)state;
    static struct cache cache = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    const struct {
        uint64_t frame;
        double time;
        unsigned made;
    } steps[] = {
        {5, 100, 1}, {5, 100, 1}, {4, 99, 1}, /* a request that was overtaken */
        {6, 50, 2},                           /* the clock stepped back */
        {1, 60, 3},                           /* the camera started again */
    };
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        struct tracks newest = {.frame = steps[i].frame, .time = steps[i].time};
        struct error error;
        rendering_release(
            cache_get(&cache, &(struct cache_request){.newest = &newest, .make = make}, &error));
        assert_int_equal(cache.misses, steps[i].made);
    }
    cache_sweep(&cache, INFINITY);
    assert_null(cache.buckets[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(media_tokens_expire_and_follow_rotation),
        cmocka_unit_test(a_full_gate_refuses_at_the_deadline),
        cmocka_unit_test(the_cache_never_serves_an_older_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
