/* Every event gets a snapshot, also when `record_url` cannot give one. */
#include "daemon/camera/snapshot_pool.h"

#include "base/clock.h"
#include "daemon/store/state.h"
#include "tests/support/store_rig.h"
#include "tests/support/wrap.h"

enum {
    EVENTS = 100, /* more than the pool takes on any machine */
};

static _Atomic double cpu_load;

WRAP(double, machine_cpu_load, void)
{
    return cpu_load;
}

/* The stream has sent nothing, so each search waits for its video. */
static void order_snapshots(struct store_rig *rig, double step_s)
{
    double now_s = clock_monotonic_s();
    for (int i = 0; i < EVENTS; i++) {
        rig_start(rig, (struct event){0});
        snapshot_pool_order(open_events_snapshots(rig->camera),
                            &(struct snapshot_order){.token = rig->store->last_token,
                                                     .moment_s = now_s + i * step_s,
                                                     .snapshot = {(uint8_t *)"small", 5}});
    }
}

static void past_the_bound_and_at_a_stop_the_small_one_is_stored(void **state)
{
    struct store_rig *rig = *state;
    order_snapshots(rig, 0.001);
    assert_true(open_events_snapshots(rig->camera)->fallbacks >= EVENTS - 64);
    rig_close(rig);
    assert_int_equal(rig_sql("SELECT count(*) FROM snapshots"), EVENTS);
}

static void the_events_of_one_frame_share_a_search_which_ends_in_time(void **state)
{
    struct store_rig *rig = *state;
    order_snapshots(rig, 0);
    assert_int_equal(open_events_snapshots(rig->camera)->fallbacks % EVENTS, 0);
    assert_eventually(rig_sql("SELECT count(*) FROM snapshots") == EVENTS);
}

static void a_busy_cpu_makes_one_large_snapshot_at_a_time(void **state)
{
    struct store_rig *rig = *state;
    cpu_load = 0.8;
    order_snapshots(rig, 0.001);
    cpu_load = 0;
    assert_in_range(open_events_snapshots(rig->camera)->fallbacks, EVENTS - 2, EVENTS);
}

static void a_picture_that_waits_does_not_replace_a_later_one(void **state)
{
    struct store_rig *rig = *state;
    rig_start(rig, (struct event){0});
    struct snapshot_order order = {.token = rig->store->last_token,
                                   .moment_s = clock_monotonic_s(),
                                   .snapshot = {(uint8_t *)"first", 5}};
    snapshot_pool_order(open_events_snapshots(rig->camera), &order);
    cpu_load = 0.8;
    order.moment_s += 0.1;
    order.snapshot = (struct encoded){(uint8_t *)"the best", 8};
    snapshot_pool_order(open_events_snapshots(rig->camera), &order);
    cpu_load = 0;
    rig_close(rig);
    assert_int_equal(rig_sql("SELECT length(jpeg) FROM snapshots"), 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(past_the_bound_and_at_a_stop_the_small_one_is_stored),
        STORE_TEST(the_events_of_one_frame_share_a_search_which_ends_in_time),
        STORE_TEST(a_busy_cpu_makes_one_large_snapshot_at_a_time),
        STORE_TEST(a_picture_that_waits_does_not_replace_a_later_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
