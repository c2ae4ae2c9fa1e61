#include "base/clock.h"
#include "tests/support/store_rig.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct point DIAGONAL[] = {{0, 0}, {0.9f, 0.9f}};

static bool problem_says(struct store_rig *rig, const char *words)
{
    struct storage_status status = rig_status(rig);
    return strstr(status.problem, words) != NULL;
}

static void second_daemon_is_refused(void **state)
{
    struct store_rig *rig = *state;
    struct error error;
    assert_null(store_open(&rig->settings, &error));
    assert_int_equal(error.kind, ERROR_CONFLICT);
    assert_non_null(strstr(error.message, "in use by another vigil"));
}

static void newer_format_is_refused_and_untouched(void **state)
{
    struct store_rig *rig = *state;
    rig_event(rig, (struct event){0});
    rig_close(rig);
    rig_sql("PRAGMA user_version = 99");
    struct error error;
    assert_eventually(!store_open(&rig->settings, &error) &&
                      strstr(error.message, "has format 99"));
    assert_int_equal(rig_sql("SELECT count(*) FROM events"), 1);
}

static void open_events_end_at_their_last_known_time(void **state)
{
    struct store_rig *rig = *state;
    rig_walk(rig, RIG_EPOCH, DIAGONAL, 2);
    rig_close(rig);
    rig_sql("UPDATE events SET open = 1; DELETE FROM log WHERE ended");
    rig_open(rig);
    struct log_entry entry;
    int count;
    assert_true(rig->history.read_log(rig->store, 1, 0, &entry, 1, &count, NULL));
    assert_true(count == 1 && entry.ended);
    assert_true(!rig_read(rig, 1).open && entry.event.end_time == RIG_EPOCH + 2);
}

static void overwrite(off_t offset)
{
    char junk[4096];
    memset(junk, 'x', sizeof junk);
    int file = open(scratch_path("vigil.db"), O_WRONLY);
    assert_int_equal(pwrite(file, junk, sizeof junk, offset), sizeof junk);
    close(file);
}

static off_t events_page(void)
{
    rig_sql("PRAGMA wal_checkpoint(TRUNCATE)");
    return 4096 * (rig_sql("SELECT rootpage FROM sqlite_schema WHERE name = 'events'") - 1);
}

static void assert_starts_anew(struct store_rig *rig, size_t files_aside)
{
    int64_t old_end = rig->history.log_end(rig->store);
    rig_event(rig, (struct event){0});
    rig_flush(rig);
    assert_true(problem_says(rig, "the database was damaged"));
    struct log_entry entry;
    int count;
    assert_true(rig->history.read_log(rig->store, old_end, 0, &entry, 1, &count, NULL));
    assert_int_equal(count, 1);
    assert_int_equal(store_entries_between(rig->store, old_end, entry.sequence), 1);
    assert_true(entry.event.id > 1000000 && entry.sequence > 1000000);
    glob_t found;
    assert_int_equal(glob(scratch_path("damaged/*/vigil.db"), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, files_aside);
    globfree(&found);
}

static void damage_is_set_aside_at_the_start(void **state)
{
    struct store_rig *rig = *state;
    for (size_t round = 1; round <= 2; round++) {
        rig_event(rig, (struct event){0});
        rig_close(rig);
        off_t page = events_page();
        overwrite(round == 1 ? 0 : page);
        rig_open(rig);
        assert_starts_anew(rig, round);
    }
}

static void damage_is_set_aside_while_running(void **state)
{
    struct store_rig *rig = *state;
    rig_event(rig, (struct event){0});
    rig_flush(rig);
    overwrite(events_page());
    /* The writer may have come upon it first, in which case the event is simply gone. */
    struct event event;
    assert_false(rig->history.event(rig->store, 1, &event, NULL));
    assert_eventually(problem_says(rig, "damaged"));
    assert_starts_anew(rig, 1);
}

/* Stores one more event, and checks that neither of its numbers was given out before. */
static void assert_numbers_are_new(struct store_rig *rig, int64_t given_out)
{
    int64_t end = rig->history.log_end(rig->store);
    rig_event(rig, (struct event){0});
    rig_flush(rig);
    struct log_entry entry;
    int count;
    assert_true(rig->history.read_log(rig->store, end, 0, &entry, 1, &count, NULL));
    assert_true(count == 1 && entry.event.id > given_out && entry.sequence > given_out);
}

static void numbers_are_not_reused_after_a_restore(void **state)
{
    enum {
        IN_PLACE,
        WITHOUT_THE_NOTE,
        WITH_AN_OLD_NOTE,
        WAY_COUNT
    };
    struct store_rig *rig = *state;
    rig_event(rig, (struct event){0});
    rig_flush(rig);
    char script[PATH_MAX];
    for (int way = 0; way < WAY_COUNT; way++) {
        snprintf(script, sizeof script, "VACUUM INTO '%s'", scratch_path("backup"));
        rig_sql(script);
        struct {
            int64_t sequence;
            double time;
        } old_note = {rig->history.log_end(rig->store), clock_wall_s() - 3600};
        for (int i = 0; i < 5; i++)
            rig_event(rig, (struct event){0});
        rig_flush(rig);
        int64_t given_out = rig->history.log_end(rig->store);
        rig_close(rig);

        unlink(scratch_path("vigil.db-wal"));
        unlink(scratch_path("vigil.db-shm"));
        assert_int_equal(rename(scratch_path("backup"), scratch_path("vigil.db")), 0);
        if (way == WITHOUT_THE_NOTE)
            assert_int_equal(unlink(scratch_path("last-sequence")), 0);
        if (way == WITH_AN_OLD_NOTE) {
            FILE *note = fopen(scratch_path("last-sequence"), "w");
            fwrite(&old_note, sizeof old_note, 1, note);
            fclose(note);
        }
        rig_open(rig);
        assert_int_equal(rig_read(rig, 1).id, 1);
        assert_numbers_are_new(rig, given_out);
    }
    /* Three leaps, of which two are short, and none counts as entries that a notifier missed. */
    rig_close(rig);
    rig_open(rig);
    assert_int_equal(store_entries_between(rig->store, 1, rig->history.log_end(rig->store)),
                     1 + 2 * WAY_COUNT);
}

/* As when the clock was ahead at an earlier leap, or is behind now. */
static void numbers_are_not_reused_after_damage_under_a_wrong_clock(void **state)
{
    struct store_rig *rig = *state;
    rig_event(rig, (struct event){0});
    rig_flush(rig);
    rig_sql("UPDATE sqlite_sequence SET seq = 9000000000000");
    rig_event(rig, (struct event){0});
    rig_close(rig);
    overwrite(events_page());
    rig_open(rig);
    assert_numbers_are_new(rig, 9000000000002);
}

static void limit_file_size(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes == RLIM_INFINITY ? limit.rlim_max : bytes;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void events_wait_unannounced_while_writes_fail(void **state)
{
    struct store_rig *rig = *state;
    rig_event(rig, (struct event){0});
    rig_flush(rig);
    limit_file_size(0);
    rig_event(rig, (struct event){0});
    assert_eventually(problem_says(rig, "cannot be written"));
    int64_t log_end = rig->history.log_end(rig->store);
    const char *ids = rig_ids(rig, rig_any_event());
    /* Bulk fills its share of the queue and is then dropped, while events still get in. */
    static uint8_t jpeg[1 << 20];
    for (int i = 0; i < 40; i++)
        store_save_snapshot(rig->store, INT64_MAX, (struct box){0}, jpeg, sizeof jpeg);
    rig_event(rig, (struct event){0});
    struct storage_status status = rig_status(rig);
    limit_file_size(RLIM_INFINITY);

    assert_int_equal(log_end, 2);
    assert_string_equal(ids, "1");
    assert_int_equal(status.dropped_writes, 9);
    rig_flush(rig);
    assert_string_equal(rig_ids(rig, rig_any_event()), "3 2 1");
    assert_false(problem_says(rig, "cannot be written"));
}

static void starts_without_a_database_and_gets_one_later(void **state)
{
    struct store_rig *rig = *state;
    rig_close(rig);
    assert_int_equal(unlink(scratch_path("vigil.db")), 0);
    assert_int_equal(mkdir(scratch_path("vigil.db"), 0700), 0);
    rig_open(rig);
    rig_event(rig, (struct event){0});
    assert_eventually(problem_says(rig, "cannot be written"));
    struct event event;
    struct error error;
    assert_false(rig->history.event(rig->store, 1, &event, &error));
    assert_int_equal(error.kind, ERROR_UNAVAILABLE);
    assert_int_equal(rmdir(scratch_path("vigil.db")), 0);
    rig_flush(rig);
    assert_string_equal(rig_ids(rig, rig_any_event()), "1");
}

static void rows_age_out_together_and_ids_go_on(void **state)
{
    struct store_rig *rig = *state;
    rig_walk(rig, clock_wall_s(), DIAGONAL, 2);
    rig_snapshot(rig, (const uint8_t *)"x", 1);
    uint64_t still_open = rig_start(rig, (struct event){0});
    rig_flush(rig);
    rig->settings.keep_s = 0.01;
    rig_configure(rig);
    assert_eventually(strcmp(rig_ids(rig, rig_any_event()), "2") == 0);
    rig_change(rig, EVENT_ENDED, still_open, (struct event){0});
    assert_eventually(!rig_sql("SELECT count(*) FROM (SELECT 1 FROM events UNION ALL SELECT 1"
                               " FROM log UNION ALL SELECT 1 FROM snapshots UNION ALL SELECT 1"
                               " FROM trails UNION ALL SELECT 1 FROM hours UNION ALL SELECT 1"
                               " FROM spans)"));
    rig_close(rig);
    rig_open(rig);
    assert_int_equal(rig->history.log_end(rig->store), 4);
    rig_start(rig, (struct event){0});
    rig_flush(rig);
    assert_string_equal(rig_ids(rig, rig_any_event()), "3");
}

static void wrong_wall_clock_deletes_nothing(void **state)
{
    struct store_rig *rig = *state;
    /* Dated 1970, and then a start at which ten years seem to have passed. */
    rig_walk(rig, 100, DIAGONAL, 2);
    rig_close(rig);
    rig_sql("UPDATE state SET wall = wall - 3e8");
    rig_open(rig);
    assert_eventually(rig_status(rig).used_bytes > 0); /* retention has run */
    assert_string_equal(rig_ids(rig, rig_any_event()), "1");
    assert_in_range(rig_sql("SELECT clock - written FROM state, events"), 8640, 8640 + 600);
    assert_true(rig_sql("SELECT count(*) FROM trails") > 0);
}

int main(void)
{
    signal(SIGXFSZ, SIG_IGN);
    const struct CMUnitTest tests[] = {
        STORE_TEST(second_daemon_is_refused),
        STORE_TEST(newer_format_is_refused_and_untouched),
        STORE_TEST(open_events_end_at_their_last_known_time),
        STORE_TEST(damage_is_set_aside_at_the_start),
        STORE_TEST(damage_is_set_aside_while_running),
        STORE_TEST(numbers_are_not_reused_after_a_restore),
        STORE_TEST(numbers_are_not_reused_after_damage_under_a_wrong_clock),
        STORE_TEST(events_wait_unannounced_while_writes_fail),
        STORE_TEST(starts_without_a_database_and_gets_one_later),
        STORE_TEST(rows_age_out_together_and_ids_go_on),
        STORE_TEST(wrong_wall_clock_deletes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
