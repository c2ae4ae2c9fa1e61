/* A camera that is behind analyses only its newest frame, which must say what the others did. */
#include "base/clock.h"
#include "daemon/ingest/live_reader.h"
#include "tests/support/unit.h"
#include "tests/support/wrap.h"

#include <stdlib.h>

static const struct vision_orientation TURNED = {.transposed = true, .flipped_x = true};
static const struct video_frame *next_frame, *end_frame;

WRAP(double, clock_monotonic_s, void)
{
    return 1;
}

WRAP(bool, decoder_front_receive, struct decoder_front *front, double deadline_s,
     struct video_frame **out, struct error *error)
{
    (void)front, (void)deadline_s, (void)error;
    *out = next_frame < end_frame ? malloc(sizeof **out) : NULL;
    if (*out)
        **out = *next_frame++;
    return true;
}

WRAP(bool, source_drop_backlog, struct source *source, double excused_s)
{
    (void)source, (void)excused_s;
    return true;
}

WRAP(bool, source_take, struct source *source, uint64_t connection, double deadline_s,
     struct queued_packet **out)
{
    (void)source, (void)connection, (void)deadline_s;
    *out = NULL;
    return false;
}

WRAP(void, source_note_decoding, struct source *source, const struct decoding_status *status,
     uint64_t connection)
{
    (void)source, (void)status, (void)connection;
}

static struct vision_orientation turn_after_skipping(const struct video_frame frames[3])
{
    static struct source source;
    struct live_reader reader;
    live_reader_init(&reader, &source, (struct decoding_params){0});
    reader.front.format = avcodec_parameters_alloc();
    next_frame = frames;
    end_frame = frames + 3;
    struct video_frame *frame = live_reader_next(&reader, 2);
    struct vision_orientation turn = frame->shape.orientation;
    assert_int_equal(reader.status.frames_lost, 2);
    video_frame_free(frame);
    decoder_front_close(&reader.front);
    return turn;
}

static void a_turn_outlasts_the_frame_that_signalled_it(void **state)
{
    (void)state;
    const struct video_frame frames[3] = {{.shape.orientation = TURNED}};
    assert_true(orientation_equal(turn_after_skipping(frames), TURNED));
}

static void a_turn_ends_with_its_connection(void **state)
{
    (void)state;
    const struct video_frame frames[3] = {{.shape.orientation = TURNED}, {.reconnected = true}};
    assert_true(orientation_is_upright(turn_after_skipping(frames)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_turn_outlasts_the_frame_that_signalled_it),
        cmocka_unit_test(a_turn_ends_with_its_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
