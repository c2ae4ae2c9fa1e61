#include "tests/support/retention_world.h"

#include "daemon/store/db/recording_table.h"
#include "tests/support/wrap.h"

#include <libavutil/common.h>
#include <libavutil/mem.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct world world;

static int64_t file_bytes(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file.st_size : 0;
}

int64_t world_free_bytes(void)
{
    int64_t bytes = world.disk_bytes - world.foreign_bytes;
    for (int i = 0; i < world.count; i++)
        bytes -= world.pieces[i].is_video ? file_bytes(world.pieces[i].path) : 0;
    return bytes - sql_run(sql, "PRAGMA page_count", "") * DATABASE_PAGE_BYTES;
}

WRAP(int, statvfs, const char *path, struct statvfs *out)
{
    (void)path;
    int64_t bytes = world_free_bytes();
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

void world_configure(void)
{
    store_configure(&world.store, &world.settings, world.keeps, MAX_CAMERAS);
}

void world_open_store(void)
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

void world_close_store(void)
{
    sql_run(sql, "BEGIN", "");
    assert_true(database_commit(&world.store));
    sql_close(sql);
    close(world.store.folder);
    av_free(world.store.keeps);
}

void world_restart(void)
{
    world_close_store();
    world_open_store();
    world_configure();
}

int world_setup(void **state)
{
    assert_int_equal(scratch_setup(state), 0);
    world = (struct world){.settings = {.keep_s = 30 * DAY, .max_size_bytes = 1000 * MB},
                           .disk_bytes = 2000 * MB};
    mkdir(scratch_path("clips"), 0700);
    for (int i = 0; i < MAX_CAMERAS; i++) {
        world.keeps[i] = (struct camera_keep){.camera = {(char)('a' + i)}, .keep_s = -1};
        mkdir(scratch_path((char[]){'c', 'l', 'i', 'p', 's', '/', (char)('a' + i), 0}), 0700);
    }
    world_open_store();
    world_configure();
    return 0;
}

int world_teardown(void **state)
{
    world_close_store();
    world.count = 0;
    return scratch_teardown(state);
}

double world_now_s(void)
{
    return store_clock_s(&world.store);
}

void world_pass(double seconds)
{
    world.store.clock_offset_s += seconds;
}

int64_t world_add_event(const char *camera, double written_s)
{
    return sql_run(sql,
                   "INSERT INTO events(camera, open, video_start, written) VALUES(?1, 0, ?2, ?2)"
                   " RETURNING id",
                   "sd", camera, written_s);
}

struct piece *world_add(int camera, bool is_video, int64_t bytes)
{
    const char *name = world.keeps[camera].camera;
    world_pass(1);
    assert_true(world.count < MAX_PIECES);
    struct piece *piece = &world.pieces[world.count++];
    *piece = (struct piece){camera, is_video, .present = true, .bytes = bytes,
                            .stored_s = world_now_s()};
    piece->event = world_add_event(name, piece->stored_s);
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

void world_settle(void)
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

struct storage_status *world_status(void)
{
    static struct storage_status out;
    store_status(&world.store, &out);
    return &out;
}

void world_limit_size(int64_t bytes)
{
    world.settings.max_size_bytes = bytes;
    world_configure();
}
