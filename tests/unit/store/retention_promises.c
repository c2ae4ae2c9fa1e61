/* What retention promises, whatever happens in whatever order. */
#include "daemon/store/db/recording_table.h"
#include "tests/support/retention_world.h"

#include <libavutil/common.h>
#include <libavutil/lfg.h>

#include <stdio.h>

static AVLFG dice;

static int roll(int low, int high)
{
    return low + (int)(av_lfg_get(&dice) % (unsigned)(high - low + 1));
}

static bool is_expired(const struct piece *piece)
{
    double keep_s = world.keeps[piece->camera].keep_s;
    return world_now_s() - piece->stored_s > (keep_s > 0 ? keep_s : world.settings.keep_s);
}

static bool is_new(const struct piece *piece)
{
    for (const struct piece *later = piece + 1; later < world.pieces + world.count; later++) {
        if (later->camera == piece->camera)
            return false;
    }
    return world_now_s() - piece->stored_s < 60;
}

static bool may_go(const struct piece *piece)
{
    return piece->present && !piece->undeletable && !is_new(piece);
}

static void act_at_random(int cameras)
{
    int action = roll(0, 19);
    if (action == 0) {
        world_restart();
    } else if (action == 1) {
        world_limit_size(roll(1, 12) * (int64_t)MB);
    } else if (action == 2) {
        world.keeps[roll(0, cameras - 1)].keep_s = roll(0, 1) ? roll(1, 9) * DAY + 1800 : -1;
        world_configure();
    } else if (action == 3) {
        world.foreign_bytes = world.disk_bytes * roll(0, 9) / 10;
    } else if (action == 4 && world.count) {
        struct piece *piece = &world.pieces[roll(0, world.count - 1)];
        piece->undeletable = piece->is_video;
    } else if (action == 5) {
        world_close_store();
        assert_int_equal(rename(scratch_path("clips"), scratch_path("unmounted")), 0);
        world_open_store();
        assert_int_equal(rename(scratch_path("unmounted"), scratch_path("clips")), 0);
        world_configure();
    } else if (action <= 8) {
        world_pass(roll(1, 30) * HOUR);
    } else {
        for (int count = roll(1, 3); count-- && !world.store.space_is_low;) {
            bool is_video = roll(0, 2);
            int camera = roll(0, 1) ? 0 : roll(0, cameras - 1); /* the first is busy */
            world_add(camera, is_video, roll(10, is_video ? 600 : 80) * (int64_t)KB);
        }
    }
}

/* Whether the piece's camera had less than an equal share, even with the piece. */
static bool was_within_share(const struct piece *evicted)
{
    int64_t own_bytes = evicted->bytes, total_bytes = evicted->bytes;
    for (const struct piece *piece = world.pieces; piece < world.pieces + world.count; piece++) {
        total_bytes += piece->present ? piece->bytes : 0;
        if (piece->camera == evicted->camera && (piece->present || piece > evicted))
            own_bytes += piece == evicted ? 0 : piece->bytes;
    }
    return own_bytes < total_bytes / MAX_CAMERAS;
}

static void check_eviction(const struct piece *evicted)
{
    assert_false(is_new(evicted));
    assert_mentions(world_status()->shortfall, "shorter than keep");
    int64_t held[MAX_CAMERAS] = {0}, total_bytes = 0;
    for (const struct piece *piece = world.pieces; piece < world.pieces + world.count; piece++) {
        assert_false(piece < evicted && piece->camera == evicted->camera && may_go(piece));
        held[piece->camera] += piece->present ? piece->bytes : 0;
        total_bytes += piece->present ? piece->bytes : 0;
    }
    /* A quiet camera pays only when the one that holds the most has nothing left to give. */
    bool was_quiet = was_within_share(evicted);
    for (const struct piece *piece = world.pieces; piece < world.pieces + world.count; piece++)
        assert_false(was_quiet && may_go(piece) && held[piece->camera] > total_bytes * 3 / 4);
}

/* Returns how many pieces were evicted. */
static int settle_and_check_promises(void)
{
    bool was_present[MAX_PIECES] = {0};
    for (int i = 0; i < world.count; i++)
        was_present[i] = world.pieces[i].present;
    int64_t disk_had = world_free_bytes(), max_bytes = world.settings.max_size_bytes;
    world_settle();

    int evicted = 0;
    int64_t evicted_bytes = 0, largest_bytes = 0, held_bytes = 0;
    bool more_may_go = false;
    for (int i = 0; i < world.count; i++) {
        const struct piece *piece = &world.pieces[i];
        assert_false(is_expired(piece) && piece->present && !piece->undeletable);
        if (was_present[i] && !piece->present && !is_expired(piece)) {
            check_eviction(piece);
            evicted++;
            evicted_bytes += piece->bytes;
            largest_bytes = FFMAX(largest_bytes, piece->bytes);
        }
        held_bytes += piece->present ? piece->bytes : 0;
        more_may_go |= may_go(piece);
    }
    assert_int_equal(sql_run(sql, "SELECT sum(bytes) FROM cameras", ""), held_bytes);
    int64_t used_bytes = database_used_bytes(sql);
    if (used_bytes - recording_table_undeletable_bytes(sql, NULL) > max_bytes) {
        assert_false(more_may_go);
        assert_mentions(world_status()->problem, "exceed max_size");
    }
    /* Nothing goes without need, and the disk alone takes a tenth, to the nearest piece. */
    if (evicted && used_bytes + largest_bytes < max_bytes - max_bytes / 32 - 100 * KB) {
        assert_true(disk_had < world.disk_bytes / 10);
        assert_true(evicted_bytes - largest_bytes <= (used_bytes + evicted_bytes) / 10);
    }
    return evicted;
}

static void promises_hold_whatever_happens(void **state)
{
    int evicted = 0;
    for (unsigned seed = 1; seed <= 24; seed++) {
        print_message("seed %u\n", seed);
        av_lfg_init(&dice, seed);
        world_teardown(state);
        world_setup(state);
        int cameras = roll(1, MAX_CAMERAS);
        world.disk_bytes = roll(6, 30) * (int64_t)MB;
        world.settings.keep_s = roll(2, 20) * DAY + 1800;
        world_limit_size(roll(1, 20) * (int64_t)MB);
        for (int step = 0; step < 120; step++) {
            act_at_random(cameras);
            evicted += settle_and_check_promises();
        }
    }
    assert_true(evicted > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(promises_hold_whatever_happens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
