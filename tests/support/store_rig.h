/* A store in the scratch folder with one camera, "gate", and ways to act out events on it. */
#pragma once

#include "daemon/camera/open_events.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

/* A whole hour, well in the past. */
#define RIG_EPOCH 1700002800.0

struct store_rig {
    struct storage_settings settings;
    struct camera_settings camera_settings;
    struct store *store;
    struct open_events *camera;
    struct history_service history;
    uint64_t last_key;
    struct box last_box;
};

/* For cmocka. The state is an open struct store_rig. */
int store_rig_setup(void **state);
int store_rig_teardown(void **state);
#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, store_rig_setup, store_rig_teardown)

void rig_open(struct store_rig *rig);
/* Puts rig->settings in force. */
void rig_configure(struct store_rig *rig);
void rig_close(struct store_rig *rig);
void rig_flush(struct store_rig *rig);

/* Runs SQL on the database file, and returns the first value of the last row. */
int64_t rig_sql(const char *script);

/* Starts an event and returns its key. */
uint64_t rig_start(struct store_rig *rig, struct event event);
void rig_change(struct store_rig *rig, enum event_phase phase, uint64_t key, struct event event);
/* Starts and ends an event, and returns its key. */
uint64_t rig_event(struct store_rig *rig, struct event event);
/* Stores a snapshot of the event that started last. */
void rig_snapshot(struct store_rig *rig, const uint8_t *jpeg, size_t size);

/* A motion event in which one object, a tenth of the picture wide and high, goes from corner to
 * corner of `route` with its top left, taking 2 s for each leg, at 10 frames a second. */
void rig_walk(struct store_rig *rig, double time, const struct point *route, int count);

struct event_query rig_any_event(void);
/* The ids that a query finds, as text: "3 2 1". Valid until the next call. */
const char *rig_ids(struct store_rig *rig, struct event_query query);

struct event rig_read(struct store_rig *rig, int64_t id);
struct storage_status rig_status(struct store_rig *rig);

/* Fails the test unless `condition` comes true within a generous time. */
#define assert_eventually(condition)                          \
    for (int tries = 0; !(condition); tries++, rig_pause()) { \
        if (tries == 3000)                                    \
            fail_msg("never came true: %s", #condition);      \
    }
void rig_pause(void);
