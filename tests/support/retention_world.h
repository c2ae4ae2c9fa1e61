/* Retention on a real database and real, sparse files, with a made-up disk. The test stands in for
 * the writer thread and moves the store's clock, so weeks pass in an instant. A program that uses
 * this must wrap statvfs() and unlink(). */
#pragma once

#include "daemon/store/db/database.h"
#include "daemon/store/retention/retention.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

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

struct world {
    struct store store;
    struct storage_settings settings;
    struct camera_keep keeps[MAX_CAMERAS];
    int64_t disk_bytes, foreign_bytes;
    int count;
    struct piece pieces[MAX_PIECES];
};

extern struct world world;

static struct sql *const sql = &world.store.sql;

void world_configure(void);
void world_open_store(void);
void world_close_store(void);
void world_restart(void);
int world_setup(void **state);
int world_teardown(void **state);
double world_now_s(void);
void world_pass(double seconds);
int64_t world_add_event(const char *camera, double written_s);
struct piece *world_add(int camera, bool is_video, int64_t bytes);
/* Runs retention until it has no more to do, and notes what is left. */
void world_settle(void);
struct storage_status *world_status(void);
void world_limit_size(int64_t bytes);
int64_t world_free_bytes(void);

#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, world_setup, world_teardown)
