/* Retention on a real database and real, sparse files, with a made-up disk. The test stands in for
 * the writer thread and moves the store's clock, so weeks pass in an instant. */
#include "daemon/store/retention/retention.h"

#include "daemon/store/db/database.h"
#include "daemon/store/db/recording_table.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"
#include "tests/support/wrap.h"

#include <libavutil/common.h>
#include <libavutil/lfg.h>
#include <libavutil/mem.h>

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    KB = 1000,
    MB = 1000 * KB,
    HOUR = 3600,
    DAY = 24 * HOUR,
    MAX_CAMERAS = 5,
    MAX_PIECES = 512,
};

/* A video file or a snapshot, each of an event of its own. */
struct piece {
    int camera;
    bool is_video, present, undeletable;
    int64_t event, bytes;
    double stored_s;
    char path[256];
};

static struct world {
    struct store store;
    struct storage_settings settings;
    struct camera_keep keeps[MAX_CAMERAS];
    int64_t disk_bytes, foreign_bytes;
    int count;
    struct piece pieces[MAX_PIECES];
} world;

static struct sql *const sql = &world.store.sql;

static int64_t file_bytes(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file.st_size : 0;
}

static int64_t free_bytes(void)
{
    int64_t bytes = world.disk_bytes - world.foreign_bytes;
    for (int i = 0; i < world.count; i++)
        bytes -= world.pieces[i].is_video ? file_bytes(world.pieces[i].path) : 0;
    return bytes - sql_run(sql, "PRAGMA page_count", "") * DATABASE_PAGE_BYTES;
}

WRAP(int, statvfs, const char *path, struct statvfs *out)
{
    (void)path;
    int64_t bytes = free_bytes();
    *out =
        (struct statvfs){.f_frsize = 1, .f_blocks = world.disk_bytes, .f_bavail = FFMAX(bytes, 0)};
    return 0;
}

WRAP(int, unlink, const char *path)
{
    for (int i = 0; i < world.count; i++) {
        if (world.pieces[i].undeletable && strcmp(world.pieces[i].path, path) == 0) {
            errno = EPERM;
            return -1;
        }
    }
    return real_unlink(path);
}

static void configure(void)
{
    store_configure(&world.store, &world.settings, world.keeps, MAX_CAMERAS);
}

static void open_store(void)
{
    struct store *store = &world.store;
    *store = (struct store){.mutex = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER,
                            .keep_s = world.settings.keep_s,
                            .max_bytes = world.settings.max_size_bytes};
    queue_init(&store->queue);
    snprintf(store->directory, sizeof store->directory, "%s", scratch_path("."));
    snprintf(store->database_path, sizeof store->database_path, "%s", scratch_path("vigil.db"));
    store->folder = open(store->directory, O_RDONLY | O_DIRECTORY);
    assert_true(database_open(store, NULL));
    sql_script(sql, "PRAGMA synchronous = OFF");
}

static void close_store(void)
{
    sql_run(sql, "BEGIN", "");
    assert_true(database_commit(&world.store));
    sql_close(sql);
    close(world.store.folder);
    av_free(world.store.keeps);
}

static void restart(void)
{
    close_store();
    open_store();
    configure();
}

static int setup(void **state)
{
    assert_int_equal(scratch_setup(state), 0);
    world = (struct world){.settings = {.keep_s = 30 * DAY, .max_size_bytes = 1000 * MB},
                           .disk_bytes = 2000 * MB};
    mkdir(scratch_path("clips"), 0700);
    for (int i = 0; i < MAX_CAMERAS; i++) {
        world.keeps[i] = (struct camera_keep){.camera = {(char)('a' + i)}, .keep_s = -1};
        mkdir(scratch_path((char[]){'c', 'l', 'i', 'p', 's', '/', (char)('a' + i), 0}), 0700);
    }
    open_store();
    configure();
    return 0;
}

static int teardown(void **state)
{
    close_store();
    world.count = 0;
    return scratch_teardown(state);
}

static double now_s(void)
{
    return store_clock_s(&world.store);
}

static void pass(double seconds)
{
    world.store.clock_offset_s += seconds;
}

static int64_t add_event(const char *camera, double written_s)
{
    return sql_run(sql,
                   "INSERT INTO events(camera, open, video_start, written) VALUES(?1, 0, ?2, ?2)"
                   " RETURNING id",
                   "sd", camera, written_s);
}

static struct piece *add(int camera, bool is_video, int64_t bytes)
{
    const char *name = world.keeps[camera].camera;
    pass(1);
    assert_true(world.count < MAX_PIECES);
    struct piece *piece = &world.pieces[world.count++];
    *piece = (struct piece){camera, is_video, .present = true, .bytes = bytes, .stored_s = now_s()};
    piece->event = add_event(name, piece->stored_s);
    if (!is_video) {
        sql_run(sql, "REPLACE INTO snapshots VALUES(?, zeroblob(?))", "ll", piece->event, bytes);
        return piece;
    }
    char file[RECORDING_NAME_SIZE], path[PATH_MAX];
    snprintf(file, sizeof file, "20200101T000000.%03dZ.mp4", world.count);
    recording_path(&world.store, name, file, path);
    assert_true(snprintf(piece->path, sizeof piece->path, "%s", path) < (int)sizeof piece->path);
    assert_int_equal(mknod(path, S_IFREG | 0600, 0) || truncate(path, bytes), 0);
    sql_run(sql, "INSERT INTO segments VALUES(?1, ?2, ?3 - 1, ?3, ?4, 0)", "ssdl", name, file,
            piece->stored_s, bytes);
    return piece;
}

static void add_many(int count, int camera, bool is_video, int64_t bytes)
{
    while (count--)
        add(camera, is_video, bytes);
}

/* Runs retention until it has no more to do, and notes what is left. */
static void settle(void)
{
    for (int rounds = 0; retention_run(&world.store); rounds++)
        assert_true(rounds < 1000);
    assert_string_equal(sql->failure ? sql->message : "", "");
    for (struct piece *piece = world.pieces; piece < world.pieces + world.count; piece++) {
        if (piece->present)
            piece->present =
                piece->is_video
                    ? file_bytes(piece->path) > 0
                    : sql_run(sql, "SELECT 1 FROM snapshots WHERE event = ?", "l", piece->event);
    }
}

static int count_present(int first, int end)
{
    int count = 0;
    for (int i = first; i < end; i++)
        count += world.pieces[i].present;
    return count;
}

static struct storage_status *status(void)
{
    static struct storage_status out;
    store_status(&world.store, &out);
    return &out;
}

static void limit_size(int64_t bytes)
{
    world.settings.max_size_bytes = bytes;
    configure();
}

static void old_snapshots_make_room_for_a_new_clip(void **state)
{
    (void)state;
    limit_size(3 * MB);
    add_many(25, 0, false, 100 * KB);
    pass(20 * DAY);
    settle();
    assert_string_equal(status()->shortfall, "");
    struct piece *clip = add(0, true, MB);
    pass(HOUR);
    settle();
    assert_true(clip->present && !world.pieces[0].present && world.pieces[24].present);
    restart();
    settle();
    assert_mentions(status()->shortfall, "max_size made the history shorter than keep");
    assert_mentions(status()->shortfall, "a has 481.0 hours");
    pass(11 * DAY);
    settle();
    assert_string_equal(status()->shortfall, "");
}

static void on_a_small_disk_new_evidence_replaces_old_of_any_kind(void **state)
{
    (void)state;
    world.disk_bytes = 8 * MB;
    for (int i = 0; i < 160; i++) {
        struct piece *piece = add(0, i >= 120, 100 * KB);
        pass(HOUR);
        settle();
        assert_true(piece->present && !world.store.space_is_low);
    }
    assert_in_range(count_present(0, 160), 60, 72);
    assert_int_equal(count_present(100, 160), 60);
    assert_mentions(status()->problem, "lack of disk space");
}

static void a_slow_filler_takes_a_tenth_whatever_the_restarts(void **state)
{
    (void)state;
    world.disk_bytes = 100 * MB;
    add_many(30, 0, true, MB);
    for (world.foreign_bytes = 55 * MB; free_bytes() > 0; world.foreign_bytes += 300 * KB) {
        pass(HOUR);
        settle();
        restart();
    }
    settle();
    assert_int_equal(count_present(0, 30), 27);
    assert_mentions(status()->problem, "the disk is full");
    assert_mentions(status()->shortfall, "lack of disk space");
}

static void a_file_that_cannot_be_deleted_holds_up_no_other(void **state)
{
    (void)state;
    add_many(10, 0, true, MB);
    world.pieces[0].undeletable = true;
    limit_size(6 * MB);
    settle();
    assert_int_equal(count_present(1, 10), 5);
    pass(31 * DAY);
    settle();
    assert_int_equal(count_present(1, 10), 0);
    assert_mentions(status()->problem, "cannot delete old video");
    world.pieces[0].undeletable = false;
    pass(HOUR);
    settle();
    settle();
    assert_false(world.pieces[0].present);
    assert_string_equal(status()->problem, "");
}

static void files_that_cannot_be_deleted_push_out_no_newer_evidence(void **state)
{
    (void)state;
    limit_size(9 * MB);
    for (int i = 0; i < 20; i++)
        add(0, true, MB)->undeletable = true;
    add_many(4, 0, true, MB);
    add_many(4, 1, true, MB);
    for (int round = 0; round < 3; round++) {
        pass(HOUR);
        settle();
        assert_int_equal(count_present(20, 28), 8);
        if (round == 1)
            restart();
    }
    /* Nor are they held against their camera's share. */
    add_many(2, 1, true, MB);
    settle();
    assert_true(count_present(20, 24) == 4 && count_present(24, 30) == 4);

    for (int i = 0; i < 20; i++)
        world.pieces[i].undeletable = false;
    pass(HOUR);
    settle();
    assert_true(count_present(0, 20) == 0 && count_present(20, 30) == 8);
}

static void a_busy_camera_leaves_a_quiet_one_its_history(void **state)
{
    (void)state;
    limit_size(10 * MB);
    add_many(3, 0, true, MB);
    pass(DAY);
    add_many(40, 1, true, MB);
    settle();
    assert_int_equal(count_present(0, 3), 3);
    assert_int_equal(count_present(37, 43), 6);
}

static void long_events_do_not_hold_up_keep(void **state)
{
    (void)state;
    for (int i = 0; i < 600; i++) /* an outage that began first and ended last */
        add_event("b", now_s() + 20 * DAY);
    struct piece *piece = add(1, false, KB);
    pass(31 * DAY);
    settle();
    assert_false(piece->present);
    assert_int_equal(sql_run(sql, "SELECT count(*) FROM events", ""), 600);
}

static void a_camera_has_its_own_keep_from_the_start_and_after_its_removal(void **state)
{
    (void)state;
    for (int camera = 0; camera < 3; camera++)
        add(camera, true, KB);
    pass(40 * DAY);
    close_store();
    open_store();
    settle();
    assert_int_equal(count_present(0, 3), 3);
    world.keeps[0].keep_s = 50 * DAY;
    configure();
    settle();
    assert_true(world.pieces[0].present && count_present(1, 3) == 0);
    store_configure(&world.store, &world.settings, NULL, 0);
    settle();
    assert_true(world.pieces[0].present);
    pass(11 * DAY);
    settle();
    assert_false(world.pieces[0].present);
}

/* The property test. */

static AVLFG dice;

static int roll(int low, int high)
{
    return low + (int)(av_lfg_get(&dice) % (unsigned)(high - low + 1));
}

static bool is_expired(const struct piece *piece)
{
    double keep_s = world.keeps[piece->camera].keep_s;
    return now_s() - piece->stored_s > (keep_s > 0 ? keep_s : world.settings.keep_s);
}

static bool is_new(const struct piece *piece)
{
    for (const struct piece *later = piece + 1; later < world.pieces + world.count; later++) {
        if (later->camera == piece->camera)
            return false;
    }
    return now_s() - piece->stored_s < 60;
}

static bool may_go(const struct piece *piece)
{
    return piece->present && !piece->undeletable && !is_new(piece);
}

static void act_at_random(int cameras)
{
    int action = roll(0, 19);
    if (action == 0) {
        restart();
    } else if (action == 1) {
        limit_size(roll(1, 12) * (int64_t)MB);
    } else if (action == 2) {
        world.keeps[roll(0, cameras - 1)].keep_s = roll(0, 1) ? roll(1, 9) * DAY + 1800 : -1;
        configure();
    } else if (action == 3) {
        world.foreign_bytes = world.disk_bytes * roll(0, 9) / 10;
    } else if (action == 4 && world.count) {
        struct piece *piece = &world.pieces[roll(0, world.count - 1)];
        piece->undeletable = piece->is_video;
    } else if (action == 5) {
        close_store();
        assert_int_equal(rename(scratch_path("clips"), scratch_path("unmounted")), 0);
        open_store();
        assert_int_equal(rename(scratch_path("unmounted"), scratch_path("clips")), 0);
        configure();
    } else if (action <= 8) {
        pass(roll(1, 30) * HOUR);
    } else {
        for (int count = roll(1, 3); count-- && !world.store.space_is_low;) {
            bool is_video = roll(0, 2);
            int camera = roll(0, 1) ? 0 : roll(0, cameras - 1); /* the first is busy */
            add(camera, is_video, roll(10, is_video ? 600 : 80) * (int64_t)KB);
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
    assert_mentions(status()->shortfall, "shorter than keep");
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
    int64_t disk_had = free_bytes(), max_bytes = world.settings.max_size_bytes;
    settle();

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
        assert_mentions(status()->problem, "exceed max_size");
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
        teardown(state);
        setup(state);
        int cameras = roll(1, MAX_CAMERAS);
        world.disk_bytes = roll(6, 30) * (int64_t)MB;
        world.settings.keep_s = roll(2, 20) * DAY + 1800;
        limit_size(roll(1, 20) * (int64_t)MB);
        for (int step = 0; step < 120; step++) {
            act_at_random(cameras);
            evicted += settle_and_check_promises();
        }
    }
    assert_true(evicted > 1000);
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
        add(0, i % 2, 100 * KB);
    lock(&world.pieces[2]);
    lock(&world.pieces[5]);
    pass(HOUR);
    add(0, true, KB);
    world.foreign_bytes = world.disk_bytes - MB;
    world.store.floor_bytes = 0;
    settle();
    assert_true(world.pieces[2].present && world.pieces[5].present && !world.pieces[1].present);
    world.foreign_bytes = 0;
    limit_size(300 * KB);
    settle();
    assert_int_equal(count_present(0, 20), 2);
    assert_mentions(status()->problem, "locked incidents hold 0.2 MB");

    limit_size(1000 * MB);
    pass(100 * DAY);
    settle();
    assert_true(world.pieces[2].present && world.pieces[5].present);
    assert_int_equal(sql_run(sql, "SELECT count(*) FROM events", ""), 2);
    assert_string_equal(status()->problem, "");
    sql_run(sql, "UPDATE incidents SET locked = 0", "");
    settle();
    assert_int_equal(count_present(0, world.count), 0);
    assert_int_equal(sql_run(sql, "SELECT count(*) FROM incidents", ""), 0);
}

#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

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
        WORLD_TEST(promises_hold_whatever_happens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
