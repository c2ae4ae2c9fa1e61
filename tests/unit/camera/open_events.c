/* What the store ends up with when a camera's events go through the book and their owner. */
#include "daemon/scene/scene.h"
#include "tests/support/store_rig.h"

#include <stdlib.h>
#include <string.h>

static const double FRAME_S = 0.1;

/* The order of the camera's loop. */
static void show(struct store_rig *rig, struct event_book *book, struct scene_output *output,
                 int picture_width)
{
    output->change_count = event_book_end_frame(book, &output->changes);
    bool wants_picture =
        open_events_update(rig->camera, &output->tracks, output->changes, output->change_count);
    struct image picture = {0};
    if (picture_width && wants_picture) {
        assert_true(image_create(&picture, IMAGE_GREY8, picture_width, 16, NULL));
        memset(picture.planes[0], 0, (size_t)picture_width * 16);
    }
    open_events_offer_picture(rig->camera, &output->tracks, &picture, output->tracks.time);
    image_free(&picture);
}

static struct scene_output begin_frame(struct event_book *book, int frame)
{
    double time = RIG_EPOCH + frame * FRAME_S;
    event_book_begin_frame(book, (struct scene_time){frame * FRAME_S, time}, 0);
    return (struct scene_output){.tracks.time = time};
}

static int snapshot_width(struct store_rig *rig)
{
    uint8_t *jpeg;
    size_t size;
    assert_true(rig->history.snapshot(rig->store, 1, &jpeg, &size, NULL));
    const uint8_t *frame_header = memmem(jpeg, size, "\xff\xc0", 2);
    assert_non_null(frame_header);
    int width = frame_header[7] << 8 | frame_header[8];
    free(jpeg);
    return width;
}

/* Each frame is better than the last until frame 70, and is known by its picture's width and its
 * box's. Returns the frame of the final snapshot. */
static int approach(struct store_rig *rig, int first_frame_without_picture)
{
    struct event_book *book = event_book_create();
    float prominence = 1;
    for (int frame = 0; frame <= 80; frame++) {
        struct scene_output output = begin_frame(book, frame);
        int width = 16 + 2 * frame;
        if (frame <= 70)
            event_book_hold(book, &(struct sighting){.box = {0, 0, (float)width / 256, 1},
                                                     .hold_s = 0.5f,
                                                     .prominence = prominence *= 1.2f});
        show(rig, book, &output, frame < first_frame_without_picture ? width : 0);
        if (frame % 10 == 0) {
            rig_flush(rig);
            assert_int_equal(rig_read(rig, 1).box.width * 256, snapshot_width(rig));
        }
    }
    assert_false(rig_read(rig, 1).open);
    event_book_destroy(book);
    return (snapshot_width(rig) - 16) / 2;
}

static void box_and_snapshot_are_always_of_one_frame_and_at_last_the_best(void **state)
{
    assert_int_equal(approach(*state, 100), 70);
}

static void a_picture_that_cannot_be_made_leaves_the_box_with_the_stored_one(void **state)
{
    assert_in_range(approach(*state, 60), 50, 51);
}

static void a_busy_event_is_stored_with_every_object_and_path(void **state)
{
    enum {
        OBJECTS = 300
    };
    struct store_rig *rig = *state;
    struct event_book *book = event_book_create();
    for (int frame = 0; frame < OBJECTS + 10; frame++) {
        struct scene_output output = begin_frame(book, frame);
        struct tracked_object object = {.id = frame + 1, .box = {0.1f, 0.1f, 0.1f, 0.1f}};
        output.tracks.objects = &object;
        output.tracks.object_count = frame < OBJECTS;
        if (frame < OBJECTS)
            event_book_hold(book, &(struct sighting){.object = object.id, .hold_s = 0.5f});
        show(rig, book, &output, 0);
    }
    rig_flush(rig);
    assert_int_equal(rig_read(rig, 1).object_count, OBJECTS);
    struct object_path *paths;
    int count;
    assert_true(rig->history.paths(rig->store, 1, &paths, &count, NULL));
    assert_int_equal(count, OBJECTS);
    for (int i = 0; i < count; i++) {
        assert_int_equal(paths[i].object, i + 1);
        assert_int_equal(paths[i].length, 1);
    }
    object_paths_free(paths, count);
    event_book_destroy(book);
}

static void every_crossing_of_one_frame_is_stored(void **state)
{
    struct store_rig *rig = *state;
    struct event_book *book = event_book_create();
    struct scene_output output = begin_frame(book, 0);
    for (int i = 0; i < 700; i++)
        event_book_hold(book, &(struct sighting){.type = EVENT_LINE, .instant = true});
    show(rig, book, &output, 0);
    rig_flush(rig);
    assert_int_equal(rig_sql("SELECT count(*) FROM events WHERE NOT open"), 700);
    event_book_destroy(book);
}

static void add_type(void *context, const struct event *event)
{
    unsigned *types = context;
    assert_false(*types & 1U << event->type);
    *types |= 1U << event->type;
}

static unsigned open_types(struct store_rig *rig)
{
    unsigned types = 0;
    open_events_visit(rig->camera, add_type, &types);
    return types;
}

static void an_outage_is_one_event_and_others_see_only_what_is_open(void **state)
{
    struct store_rig *rig = *state;
    rig_start(rig, (struct event){.type = EVENT_TAMPER});
    for (int outage = 0; outage < 2; outage++) {
        open_events_begin_outage(rig->camera, "first");
        unsigned version = open_events_version();
        open_events_begin_outage(rig->camera, "second");
        assert_int_equal(open_events_version(), version);
        assert_int_equal(open_types(rig), 1U << EVENT_TAMPER | 1U << EVENT_OFFLINE);
        open_events_end_outage(rig->camera, ENDED_BY_RECOVERY);
        assert_int_not_equal(open_events_version(), version);
        assert_int_equal(open_types(rig), 1U << EVENT_TAMPER);
    }
    rig_flush(rig);
    assert_string_equal(rig_ids(rig, rig_any_event()), "3 2 1");
    struct event last = rig_read(rig, 3);
    assert_string_equal(last.cause, "first");
    assert_true(!last.open && last.detail.ended_by == ENDED_BY_RECOVERY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(box_and_snapshot_are_always_of_one_frame_and_at_last_the_best),
        STORE_TEST(a_picture_that_cannot_be_made_leaves_the_box_with_the_stored_one),
        STORE_TEST(a_busy_event_is_stored_with_every_object_and_path),
        STORE_TEST(every_crossing_of_one_frame_is_stored),
        STORE_TEST(an_outage_is_one_event_and_others_see_only_what_is_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
