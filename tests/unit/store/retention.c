/* What retention deletes and keeps, case by case. */
#include "tests/support/retention_world.h"

#include <math.h>
#include <string.h>

static void add_many(int count, int camera, bool is_video, int64_t bytes)
{
    while (count--)
        world_add(camera, is_video, bytes);
}

static int count_present(int first, int end)
{
    int count = 0;
    for (int i = first; i < end; i++)
        count += world.pieces[i].present;
    return count;
}

static void old_snapshots_make_room_for_a_new_clip(void **state)
{
    (void)state;
    world_limit_size(3 * MB);
    add_many(25, 0, false, 100 * KB);
    world_pass(20 * DAY);
    world_settle();
    assert_string_equal(world_status()->shortfall, "");
    struct piece *clip = world_add(0, true, MB);
    world_pass(HOUR);
    world_settle();
    assert_true(clip->present && !world.pieces[0].present && world.pieces[24].present);
    world_restart();
    world_settle();
    assert_mentions(world_status()->shortfall, "max_size made the history shorter than keep");
    assert_mentions(world_status()->shortfall, "a has 481.0 hours");
    world_pass(11 * DAY);
    world_settle();
    assert_string_equal(world_status()->shortfall, "");
}

static void on_a_small_disk_new_evidence_replaces_old_of_any_kind(void **state)
{
    (void)state;
    world.disk_bytes = 8 * MB;
    for (int i = 0; i < 160; i++) {
        struct piece *piece = world_add(0, i >= 120, 100 * KB);
        world_pass(HOUR);
        world_settle();
        assert_true(piece->present && !world.store.space_is_low);
    }
    assert_in_range(count_present(0, 160), 60, 72);
    assert_int_equal(count_present(100, 160), 60);
    assert_mentions(world_status()->problem, "lack of disk space");
}

static void a_slow_filler_takes_a_tenth_whatever_the_restarts(void **state)
{
    (void)state;
    world.disk_bytes = 100 * MB;
    add_many(30, 0, true, MB);
    for (world.foreign_bytes = 55 * MB; world_free_bytes() > 0; world.foreign_bytes += 300 * KB) {
        world_pass(HOUR);
        world_settle();
        world_restart();
    }
    world_settle();
    assert_int_equal(count_present(0, 30), 27);
    assert_mentions(world_status()->problem, "the disk is full");
    assert_mentions(world_status()->shortfall, "lack of disk space");
}

static void a_file_that_cannot_be_deleted_holds_up_no_other(void **state)
{
    (void)state;
    add_many(10, 0, true, MB);
    world.pieces[0].undeletable = true;
    world_limit_size(6 * MB);
    world_settle();
    assert_int_equal(count_present(1, 10), 5);
    world_pass(31 * DAY);
    world_settle();
    assert_int_equal(count_present(1, 10), 0);
    assert_mentions(world_status()->problem, "cannot delete old video");
    world.pieces[0].undeletable = false;
    world_pass(HOUR);
    world_settle();
    world_settle();
    assert_false(world.pieces[0].present);
    assert_string_equal(world_status()->problem, "");
}

static void files_that_cannot_be_deleted_push_out_no_newer_evidence(void **state)
{
    (void)state;
    world_limit_size(9 * MB);
    for (int i = 0; i < 20; i++)
        world_add(0, true, MB)->undeletable = true;
    add_many(4, 0, true, MB);
    add_many(4, 1, true, MB);
    for (int round = 0; round < 3; round++) {
        world_pass(HOUR);
        world_settle();
        assert_int_equal(count_present(20, 28), 8);
        if (round == 1)
            world_restart();
    }
    /* Nor are they held against their camera's share. */
    add_many(2, 1, true, MB);
    world_settle();
    assert_true(count_present(20, 24) == 4 && count_present(24, 30) == 4);

    for (int i = 0; i < 20; i++)
        world.pieces[i].undeletable = false;
    world_pass(HOUR);
    world_settle();
    assert_true(count_present(0, 20) == 0 && count_present(20, 30) == 8);
}

static void a_busy_camera_leaves_a_quiet_one_its_history(void **state)
{
    (void)state;
    world_limit_size(10 * MB);
    add_many(3, 0, true, MB);
    world_pass(DAY);
    add_many(40, 1, true, MB);
    world_settle();
    assert_int_equal(count_present(0, 3), 3);
    assert_int_equal(count_present(37, 43), 6);
}

static void long_events_do_not_hold_up_keep(void **state)
{
    (void)state;
    for (int i = 0; i < 600; i++) /* an outage that began first and ended last */
        world_add_event("b", world_now_s() + 20 * DAY);
    struct piece *piece = world_add(1, false, KB);
    world_pass(31 * DAY);
    world_settle();
    assert_false(piece->present);
    assert_int_equal(sql_run(sql, "SELECT count(*) FROM events", ""), 600);
}

static void a_camera_has_its_own_keep_from_the_start_and_after_its_removal(void **state)
{
    (void)state;
    for (int camera = 0; camera < 3; camera++)
        world_add(camera, true, KB);
    world_pass(40 * DAY);
    world_close_store();
    world_open_store();
    world_settle();
    assert_int_equal(count_present(0, 3), 3);
    world.keeps[0].keep_s = 50 * DAY;
    world_configure();
    world_settle();
    assert_true(world.pieces[0].present && count_present(1, 3) == 0);
    store_configure(&world.store, &world.settings, NULL, 0);
    world_settle();
    assert_true(world.pieces[0].present);
    world_pass(11 * DAY);
    world_settle();
    assert_false(world.pieces[0].present);
}

/* Makes an incident of a piece's event, and locks it. */
static void lock(const struct piece *piece)
{
    sql_run(sql,
            "INSERT INTO incidents(id, camera, last_event, video_start, video_end, locked)"
            " VALUES(?1, 'a', ?1, ?2 - 0.6, ?2 - 0.4, 1)",
            "ld", piece->event, piece->stored_s);
}

static void locked_evidence_outlasts_keep_max_size_and_a_full_disk(void **state)
{
    (void)state;
    for (int i = 0; i < 20; i++)
        world_add(0, i % 2, 100 * KB);
    lock(&world.pieces[2]);
    lock(&world.pieces[5]);
    world_pass(HOUR);
    world_add(0, true, KB);
    world.foreign_bytes = world.disk_bytes - MB;
    world.store.floor_bytes = 0;
    world_settle();
    assert_true(world.pieces[2].present && world.pieces[5].present && !world.pieces[1].present);
    world.foreign_bytes = 0;
    world_limit_size(300 * KB);
    world_settle();
    assert_int_equal(count_present(0, 20), 2);
    assert_mentions(world_status()->problem, "locked incidents hold 0.2 MB");

    world_limit_size(1000 * MB);
    world_pass(100 * DAY);
    world_settle();
    assert_true(world.pieces[2].present && world.pieces[5].present);
    assert_int_equal(sql_run(sql, "SELECT count(*) FROM events", ""), 2);
    assert_string_equal(world_status()->problem, "");
    sql_run(sql, "UPDATE incidents SET locked = 0", "");
    world_settle();
    assert_int_equal(count_present(0, world.count), 0);
    assert_int_equal(sql_run(sql, "SELECT count(*) FROM incidents", ""), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(old_snapshots_make_room_for_a_new_clip),
        WORLD_TEST(on_a_small_disk_new_evidence_replaces_old_of_any_kind),
        WORLD_TEST(a_slow_filler_takes_a_tenth_whatever_the_restarts),
        WORLD_TEST(a_file_that_cannot_be_deleted_holds_up_no_other),
        WORLD_TEST(files_that_cannot_be_deleted_push_out_no_newer_evidence),
        WORLD_TEST(a_busy_camera_leaves_a_quiet_one_its_history),
        WORLD_TEST(long_events_do_not_hold_up_keep),
        WORLD_TEST(a_camera_has_its_own_keep_from_the_start_and_after_its_removal),
        WORLD_TEST(locked_evidence_outlasts_keep_max_size_and_a_full_disk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
