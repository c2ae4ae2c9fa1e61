/* On a clock that the test moves. */
#include "gpu/runtime/backend.h"
#include "tests/support/unit.h"
#include "tests/support/wrap.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int now_s;
static atomic_bool passed;

WRAP(int, clock_gettime, clockid_t clock, struct timespec *out)
{
    (void)clock;
    *out = (struct timespec){.tv_sec = now_s};
    return 0;
}

static void *queue_work(void *unused)
{
    exclusive_give_way();
    passed = true;
    return unused;
}

static pthread_t start_camera(void)
{
    pthread_t thread;
    passed = false;
    assert_int_equal(pthread_create(&thread, NULL, queue_work, NULL), 0);
    return thread;
}

static void assert_held_up(void)
{
    usleep(50000);
    assert_false(passed);
}

static void others_wait_only_while_a_call_is_overdue(void **state)
{
    (void)state;
    struct vision_exclusive_call first, second;
    vision_exclusive_begin(&first);
    vision_exclusive_begin(&second);
    now_s++;
    pthread_join(start_camera(), NULL);

    now_s++;
    exclusive_give_way(); /* not for its own */
    pthread_t camera = start_camera();
    assert_held_up();
    vision_exclusive_end(&first);
    assert_held_up();
    vision_exclusive_end(&second);
    pthread_join(camera, NULL);
}

static void a_call_that_hangs_holds_nobody_up_for_long(void **state)
{
    (void)state;
    struct vision_exclusive_call call;
    vision_exclusive_begin(&call);
    now_s += 2;
    pthread_t camera = start_camera();
    assert_held_up();
    now_s++;
    pthread_join(camera, NULL);
    vision_exclusive_end(&call);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(others_wait_only_while_a_call_is_overdue),
        cmocka_unit_test(a_call_that_hangs_holds_nobody_up_for_long),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
