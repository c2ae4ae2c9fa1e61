/* The files behind clips: read once, cut short, missing at the start, and evicted. */
#include "daemon/store/video/recording_scan.h"
#include "tests/support/numbered_video.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

static char *only_segment(char *path)
{
    glob_t found;
    assert_int_equal(glob(scratch_path("clips/gate/2*"), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    snprintf(path, PATH_MAX, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void file_cut_short_by_a_crash_plays(void **state)
{
    struct store_rig *rig = *state;
    video_record(rig, "libx264", 8, 1);
    rig_close(rig);
    char path[PATH_MAX];
    assert_true(play_file(only_segment(path)).last > EVENT_FRAME);
    rig_sql("UPDATE segments SET open = 1");
    int64_t size = rig_sql("SELECT bytes FROM segments");
    assert_int_equal(truncate(path, --size), 0);
    rig_open(rig);
    assert_int_equal(rig_sql("SELECT clip_bytes FROM state"), size);
    for (int64_t half = size / 2; size > half; size -= 13) {
        assert_int_equal(truncate(path, size), 0);
        struct playback seen = play_clip(rig, 1);
        assert_int_equal(seen.first, 104);
    }
}

static long long bytes_read_by_this_thread(void)
{
    char line[64];
    FILE *counters = fopen("/proc/thread-self/io", "r");
    assert_non_null(counters);
    assert_non_null(fgets(line, sizeof line, counters));
    fclose(counters);
    return strtoll(line + strlen("rchar:"), NULL, 10);
}

static void asking_again_reads_no_video_and_gives_the_same_index(void **state)
{
    struct store_rig *rig = *state;
    video_record(rig, "libx264", 8, 1);
    rig_flush(rig);
    rig_read(rig, 1);
    struct clip clips[3];
    long long bytes_read[3];
    for (int i = 0; i < 3; i++) {
        long long before = bytes_read_by_this_thread();
        assert_true(rig->history.open_clip(rig->store, 1, INT_MAX, &clips[i], NULL));
        bytes_read[i] = bytes_read_by_this_thread() - before;
        assert_int_equal(clips[i].part_count, clips[0].part_count);
        assert_int_equal(clips[i].parts[0].size, clips[0].parts[0].size);
        assert_memory_equal(clips[i].parts[0].bytes, clips[0].parts[0].bytes,
                            clips[0].parts[0].size);
    }
    long long file_bytes = rig_sql("SELECT bytes FROM segments");
    assert_true(bytes_read[0] >= file_bytes);
    /* The database may read its pages again once, after a late write. */
    assert_true(FFMIN(bytes_read[1], bytes_read[2]) < file_bytes / 4);
    for (int i = 0; i < 3; i++)
        rig->history.close_clip(rig->store, &clips[i]);
}

enum {
    COPIES = 1100 /* more files than are remembered */
};

struct copies {
    struct scan_cache cache;
    char folder[PATH_MAX];
};

static int open_copy(const struct copies *copies, int number)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/copy-%d", copies->folder, number);
    return open(path, O_RDWR | O_CREAT, 0600);
}

/* Returns whether it had to be read. */
static bool scan_copy(struct copies *copies, int number)
{
    int file = open_copy(copies, number);
    long long before = bytes_read_by_this_thread();
    struct recording_scan scan;
    assert_true(recording_scan(&copies->cache, file, &scan) && scan.sample_count > 0);
    recording_scan_clear(&scan);
    close(file);
    return bytes_read_by_this_thread() - before > 1000;
}

static void *scan_copies(void *copies)
{
    for (int i = 1; i < COPIES; i++) {
        scan_copy(copies, i);
        scan_copy(copies, 0);
    }
    return NULL;
}

static void the_files_asked_for_longest_ago_are_forgotten(void **state)
{
    video_record(*state, "libx264", 8, 1);
    struct copies copies = {.cache.mutex = PTHREAD_MUTEX_INITIALIZER};
    char start[2000];
    FILE *original = fopen(only_segment(copies.folder), "r");
    assert_int_equal(fread(start, 1, sizeof start, original), sizeof start);
    fclose(original);
    snprintf(copies.folder, sizeof copies.folder, "%s", scratch_path("."));
    for (int i = 0; i < COPIES; i++) {
        int file = open_copy(&copies, i);
        assert_int_equal(write(file, start, sizeof start), sizeof start);
        close(file);
    }
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, scan_copies, &copies), 0);
    scan_copies(&copies);
    pthread_join(other, NULL);
    assert_false(scan_copy(&copies, 0));
    assert_false(scan_copy(&copies, COPIES - 1));
    assert_true(scan_copy(&copies, 1));
    scan_cache_clear(&copies.cache);
}

static void rows_follow_files_at_the_start(void **state)
{
    struct store_rig *rig = *state;
    video_record(rig, "libx264", 8, 1);
    rig_close(rig);
    char path[PATH_MAX];
    only_segment(path);
    assert_int_equal(link(path, scratch_path("clips/gate/keep-this.mp4")), 0);
    assert_int_equal(rename(path, scratch_path("clips/gate/20200101T000000.000Z.mp4")), 0);
    rig_open(rig);
    assert_false(rig_read(rig, 1).has_clip);
    assert_int_equal(rig_sql("SELECT count(*) FROM segments WHERE bytes"), 1);
    rig->settings.keep_s = 0.01;
    rig_configure(rig);
    assert_eventually(access(scratch_path("clips/gate/20200101T000000.000Z.mp4"), F_OK) != 0);
    assert_int_equal(access(scratch_path("clips/gate/keep-this.mp4"), F_OK), 0);
}

static void clips_outlast_a_start_without_their_folder(void **state)
{
    struct store_rig *rig = *state;
    video_record(rig, "libx264", 8, 1);
    int count = play_clip(rig, 1).count;
    rig_close(rig);
    assert_int_equal(rename(scratch_path("clips"), scratch_path("unmounted")), 0);
    rig_open(rig);
    assert_false(rig_read(rig, 1).has_clip);
    struct storage_status status = rig_status(rig);
    assert_mentions(status.problem, "is its disk mounted?");
    rig_close(rig);
    rig_open(rig);
    assert_int_equal(rename(scratch_path("unmounted"), scratch_path("clips")), 0);
    assert_eventually(rig_read(rig, 1).has_clip);
    assert_int_equal(play_clip(rig, 1).count, count);
    assert_eventually((status = rig_status(rig), !status.problem[0] && !status.shortfall[0]));
}

static void limit_size(struct store_rig *rig, int64_t bytes)
{
    rig->settings.max_size_bytes = bytes;
    rig_configure(rig);
}

static void size_evicts_the_oldest_evidence_and_never_events(void **state)
{
    struct store_rig *rig = *state;
    video_record(rig, "libx264", 8, 1);
    static uint8_t jpeg[200000];
    rig_snapshot(rig, jpeg, sizeof jpeg);
    rig_flush(rig);
    rig_sql("UPDATE snapshot_sizes SET written = written - 3600");
    rig_event(rig, (struct event){.type = EVENT_OFFLINE});
    rig_snapshot(rig, jpeg, sizeof jpeg);
    assert_eventually(rig_status(rig).used_bytes > 2 * sizeof jpeg);
    struct storage_status status = rig_status(rig);
    double hours = (double)rig_sql("SELECT 1e9 * clip_seconds / clip_bytes / 3600 FROM state");
    assert_float_equal(status.clip_hours / hours, 1.05, 0.05);

    /* The first snapshot is the oldest piece. Only the latest event's evidence is new. */
    const int64_t journal_bytes = 64 << 10;
    limit_size(rig, (int64_t)status.used_bytes + journal_bytes - 1);
    assert_eventually(!rig_read(rig, 1).has_snapshot);
    assert_true(rig_read(rig, 1).has_clip && rig_read(rig, 2).has_snapshot);

    limit_size(rig, journal_bytes + 1);
    assert_eventually((status = rig_status(rig), strstr(status.problem, "exceed max_size")));
    assert_true(rig_read(rig, 2).has_snapshot);
    rig_sql("UPDATE events SET video_start = video_start + 3600 WHERE id = 2");
    assert_eventually(!rig_read(rig, 1).has_clip && !rig_read(rig, 2).has_snapshot);
    assert_int_equal(rmdir(scratch_path("clips/gate")), 0);
    assert_eventually(rig_sql("PRAGMA page_count") * 4096 < (int64_t)sizeof jpeg);
    assert_string_equal(rig_ids(rig, rig_any_event()), "2 1");
}

int main(void)
{
    av_log_set_level(AV_LOG_FATAL);
    const struct CMUnitTest tests[] = {
        STORE_TEST(file_cut_short_by_a_crash_plays),
        STORE_TEST(asking_again_reads_no_video_and_gives_the_same_index),
        STORE_TEST(the_files_asked_for_longest_ago_are_forgotten),
        STORE_TEST(rows_follow_files_at_the_start),
        STORE_TEST(clips_outlast_a_start_without_their_folder),
        STORE_TEST(size_evicts_the_oldest_evidence_and_never_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
