/* Many cameras that start or reconnect together, on a stand-in for NVDEC whose sessions open one
 * at a time. The clock moves a frame's time in each round. */
#include "daemon/ingest/decode/front.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "gpu/runtime/backend.h"
#include "tests/support/coded_clip.h"
#include "tests/support/devices.h"
#include "tests/support/queued.h"
#include "tests/support/unit.h"
#include "tests/support/wrap.h"

#include <math.h>

enum {
    CAMERAS = 12,
    LEVEL = 100,
};

struct test_camera {
    struct decoder_front front;
    int sent;
    uint64_t connection;
    int frames, in_software, reconnects;
    double last_time_s, seen_s, longest_blind_s;
};

static struct {
    double now_s;
    int arrived; /* packets of the clip */
    struct coded_clip clip;
    struct vision_device *gpu;
    struct vision_stream *stream;
    struct nvdec_budget *budget;
    struct test_camera cameras[CAMERAS];
    int turns; /* to open a session, that the driver still gives in this round */
    int opened;
    struct decoder *sessions[4 * CAMERAS];
    double cores, cpu_load;
} world;

WRAP(double, clock_monotonic_s, void)
{
    return world.now_s;
}

WRAP(double, machine_cores, void)
{
    return world.cores;
}

WRAP(double, machine_cpu_load, void)
{
    return world.cpu_load;
}

WRAP(bool, nvdec_budget_begin_opening, struct nvdec_budget *budget)
{
    return world.turns-- > 0 && real_nvdec_budget_begin_opening(budget);
}

WRAP(bool, decoder_is_on_nvdec, const struct decoder *decoder)
{
    for (int i = 0; i < world.opened; i++)
        if (world.sessions[i] == decoder)
            return true;
    return false;
}

WRAP(struct decoder *, decoder_open, const struct decoder_params *params, struct error *error)
{
    struct decoder *decoder =
        real_decoder_open(&(struct decoder_params){params->format, .threads = 1}, error);
    for (int i = 0; i < world.opened; i++)
        if (world.sessions[i] == decoder)
            world.sessions[i] = NULL;
    assert_in_range(world.opened, 0, FF_ARRAY_ELEMS(world.sessions) - 1);
    if (params->nvdec.cuda_context)
        world.sessions[world.opened++] = decoder;
    return decoder;
}

WRAP(bool, decoder_needs_draining, const struct decoder *decoder)
{
    return wrap_decoder_is_on_nvdec(decoder) ? decoder_reorders(decoder)
                                             : real_decoder_needs_draining(decoder);
}

WRAP(bool, decoder_receive, struct decoder *decoder, struct nvdec_handover *handover,
     struct video_frame **out, struct error *error)
{
    bool ok = real_decoder_receive(decoder, handover, out, error);
    if (*out)
        (*out)->pixels.on_device = wrap_decoder_is_on_nvdec(decoder);
    return ok;
}

static void begin(struct recipe recipe, double cores, enum decoder_choice choice)
{
    memset(&world, 0, sizeof world);
    world.now_s = 100;
    world.cores = cores;
    world.clip = coded_clip_encode(recipe, LEVEL);
    world.gpu = device_named("cpu");
    world.gpu->info.cuda_context = &world;
    world.budget = nvdec_budget_of(&world.gpu->info);
    assert_int_equal(vision_stream_create(world.gpu, &world.stream), VISION_OK);
    for (struct test_camera *camera = world.cameras; camera < world.cameras + CAMERAS; camera++) {
        *camera = (struct test_camera){.connection = 1, .seen_s = world.now_s};
        decoder_front_init(&camera->front,
                           &(struct decoding_params){world.gpu, world.stream, .choice = choice});
    }
}

static int end(void **state)
{
    (void)state;
    for (int i = 0; i < CAMERAS; i++)
        decoder_front_close(&world.cameras[i].front);
    assert_int_equal(world.budget->sessions + world.budget->seats + world.budget->opening, 0);
    world.budget->max_sessions = 0;
    vision_stream_destroy(world.stream);
    vision_device_close(world.gpu);
    coded_clip_free(&world.clip);
    return 0;
}

static void take_frame(struct test_camera *camera, struct video_frame *frame)
{
    assert_true(frame->time_s > camera->last_time_s);
    assert_false(frame->damaged);
    assert_in_range(frame->pixels.planes[0].data[0], LEVEL - 10, LEVEL + 25);
    camera->last_time_s = frame->time_s;
    camera->longest_blind_s = fmax(camera->longest_blind_s, world.now_s - camera->seen_s);
    camera->seen_s = world.now_s;
    camera->frames++;
    camera->in_software += !frame->pixels.on_device;
    camera->reconnects += frame->reconnected;
    video_frame_free(frame);
    decoder_front_report(&camera->front, ACTIVITY_QUIET);
}

static void send_packet(struct test_camera *camera)
{
    AVPacket *packet = av_packet_clone(world.clip.packets[camera->sent++]);
    struct queued_packet *item =
        as_queued(packet, packet->flags & AV_PKT_FLAG_KEY ? world.clip.format : NULL);
    av_packet_free(&packet);
    item->connection = camera->connection;
    item->fps = 25;
    item->arrival_s = world.now_s - (double)(world.arrived - camera->sent) / FPS;
    decoder_front_send(&camera->front, item);
}

/* Does what a live reader does, until the camera waits for a decoder or a packet. */
static void work(struct test_camera *camera)
{
    for (;;) {
        struct video_frame *frame;
        struct error error;
        assert_true(decoder_front_receive(&camera->front, 0, &frame, &error));
        bool has_keyframe = (camera->sent + GOP - 1) / GOP * GOP < world.arrived;
        if (frame)
            take_frame(camera, frame);
        else if (decoder_front_is_starved(&camera->front) && has_keyframe)
            decoder_front_skip(&camera->front);
        else if (!camera->front.waiting && camera->sent < world.arrived)
            send_packet(camera);
        else
            return;
    }
}

/* A session opens in every `rounds_to_open`, or with 0 never. */
static void play_until(int packets, int rounds_to_open)
{
    for (; world.arrived < packets; world.now_s += 1.0 / FPS) {
        world.turns = rounds_to_open && world.arrived % rounds_to_open == 0;
        world.arrived++;
        for (int pass = 0; pass < CAMERAS; pass++)
            for (int i = 0; i < CAMERAS; i++)
                work(&world.cameras[i]);
    }
}

static void assert_each_keeps_a_session(void)
{
    assert_int_equal(world.opened, CAMERAS);
    for (int i = 0; i < CAMERAS; i++) {
        const struct decoder_supply *supply = &world.cameras[i].front.supply;
        assert_true(supply->loan->kept && supply->loan->has_session && !supply->handover.copies);
        assert_int_equal(world.cameras[i].sent, world.arrived);
    }
}

static void the_first_sessions_serve_all_and_no_frame_is_lost(void **state)
{
    (void)state;
    begin(X264(""), 1e-9, DECODER_AUTO);
    play_until(FRAMES, 6);
    assert_each_keeps_a_session();
    for (const struct test_camera *camera = world.cameras; camera < world.cameras + CAMERAS;
         camera++) {
        assert_int_equal(camera->frames, FRAMES);
        assert_in_range(camera->in_software, 0, 1);
        assert_true(camera->longest_blind_s <= 1.5 * GOP / FPS);
    }
}

static void sessions_of_h265_are_not_shared_so_keyframes_bridge_the_wait(void **state)
{
    (void)state;
    begin(X265("bframes=0:open-gop=0"), 1e-9, DECODER_AUTO);
    play_until(FRAMES, 6);
    assert_each_keeps_a_session();
    assert_in_range(world.cameras[CAMERAS - 1].in_software, 4, 7);
    for (const struct test_camera *camera = world.cameras; camera < world.cameras + CAMERAS;
         camera++) {
        assert_int_equal(camera->frames + camera->front.lost, FRAMES);
        assert_true(camera->longest_blind_s <= 5.5);
    }
}

/* Of which a quarter carries five stand-ins. */
static double cores_for_five(void)
{
    return 4 * 5.5 * software_cores(&(AVCodecParameters){.width = SIDE, .height = SIDE}, 25);
}

/* Or hundreds would fill the CPU, on which hardly another session opens. */
static void cameras_that_get_their_turn_at_a_session_take_no_stand_in(void **state)
{
    (void)state;
    begin(X264(""), 100, DECODER_AUTO);
    play_until(FRAMES, 6);
    for (int i = 0; i < CAMERAS; i++)
        assert_true(world.cameras[i].frames == FRAMES && world.cameras[i].in_software <= 1);
}

static void a_camera_that_cannot_share_a_session_takes_a_stand_in_at_once(void **state)
{
    (void)state;
    begin(X265("bframes=0:open-gop=0"), 100, DECODER_AUTO);
    play_until(4, 0);
    for (int i = 0; i < CAMERAS; i++)
        assert_int_equal(world.cameras[i].frames, 4);
}

static void software_stands_in_as_far_as_its_share_of_the_cores_goes(void **state)
{
    (void)state;
    begin(X264(""), cores_for_five(), DECODER_AUTO);
    play_until(GOP + 2, 0);
    int at_full_rate = 0;
    for (int i = 0; i < CAMERAS; i++) {
        assert_true(world.cameras[i].frames == 1 || world.cameras[i].frames == GOP + 2);
        at_full_rate += world.cameras[i].frames == GOP + 2;
    }
    assert_int_equal(at_full_rate, 5);
    play_until(FRAMES, 1);
    assert_each_keeps_a_session();
    for (int i = 0; i < CAMERAS; i++)
        assert_int_equal(world.cameras[i].frames, FRAMES);
}

static int standing_in(void)
{
    int count = 0;
    for (int i = 0; i < CAMERAS; i++) {
        const struct decoder_supply *supply = &world.cameras[i].front.supply;
        count += supply->loan && !supply->loan->has_session;
    }
    return count;
}

/* Or they and the stand-ins would fill a slow CPU, on which hardly a session opens. */
static void cameras_that_stay_in_software_take_the_place_of_stand_ins(void **state)
{
    (void)state;
    begin(X264(""), cores_for_five(), DECODER_AUTO);
    play_until(GOP + 2, 0);
    assert_int_equal(standing_in(), 5);

    struct test_camera later[3];
    for (struct test_camera *camera = later; camera < later + 3; camera++) {
        *camera = (struct test_camera){.connection = 1};
        decoder_front_init(&camera->front, &(struct decoding_params){world.gpu, world.stream,
                                                                     .choice = DECODER_SOFTWARE});
        work(camera);
    }
    play_until(3 * GOP, 0);
    assert_int_equal(standing_in(), 2);

    for (int i = 0; i < 3; i++)
        decoder_front_close(&later[i].front);
    play_until(5 * GOP, 0);
    assert_int_equal(standing_in(), 5);
}

static void a_busy_cpu_ends_stand_ins_and_gives_no_more(void **state)
{
    (void)state;
    begin(X264(""), 100, DECODER_AUTO);
    world.cpu_load = 0.6;
    play_until(GOP + 2, 0);
    assert_int_equal(standing_in(), 0);
    world.cpu_load = 0.4;
    play_until(GOP + 3, 0);
    world.cpu_load = 0.6;
    play_until(3 * GOP, 0);
    assert_in_range(standing_in(), CAMERAS - 1, CAMERAS); /* one waits, or all would go back */
    world.cpu_load = 0.8;
    play_until(4 * GOP, 0);
    assert_int_equal(standing_in(), 0);
}

static void let_sleep(struct test_camera *camera)
{
    decoder_front_close(&camera->front);
    decoder_front_init(&camera->front,
                       &(struct decoding_params){world.gpu, world.stream, .sleeps = true});
}

static void a_sleeping_camera_keeps_up_on_a_busy_cpu_without_a_session(void **state)
{
    (void)state;
    begin(X264(""), 100, DECODER_AUTO);
    struct test_camera *camera = world.cameras;
    let_sleep(camera);
    play_until(3 * GOP, 0);
    world.cpu_load = 0.9;
    play_until(FRAMES, 0);
    assert_true(camera->front.policy.asleep);
    assert_int_equal(camera->front.policy.wakes + camera->front.lost, 0);
    assert_in_range(camera->sent, FRAMES - 2 * GOP, FRAMES);
}

static void cameras_that_find_no_session_begin_asleep_and_wake_with_every_frame(void **state)
{
    (void)state;
    begin(X264(""), 1e-9, DECODER_AUTO);
    for (int i = 0; i < CAMERAS; i++)
        let_sleep(&world.cameras[i]);
    play_until(GOP - 1, 0);
    for (int i = 0; i < CAMERAS; i++)
        assert_true(world.cameras[i].front.policy.asleep && world.cameras[i].frames == 1);

    struct test_camera *woken = world.cameras;
    decoder_front_report(&woken->front, ACTIVITY_WATCHED);
    play_until(2 * GOP - 1, 1);
    assert_int_equal(woken->frames, 2 * GOP - 1);
    for (int i = 1; i < CAMERAS; i++) {
        const struct decoder_front *front = &world.cameras[i].front;
        assert_int_equal(world.cameras[i].frames, 2);
        assert_int_equal(front->policy.skipped, GOP - 1);
        assert_int_equal(front->policy.wakes + front->lost, 0);
    }
}

/* Or, once more cameras are awake than there are sessions, all keyframes would fill the CPU. */
static void the_keyframes_of_a_sleeping_camera_go_before_those_who_are_awake(void **state)
{
    (void)state;
    begin(X264(""), 1e-9, DECODER_AUTO);
    world.budget->max_sessions = 2;
    for (int i = 0; i < CAMERAS; i++)
        let_sleep(&world.cameras[i]);
    struct test_camera *sleeper = &world.cameras[CAMERAS - 1];
    while (world.arrived < FRAMES) {
        for (struct test_camera *camera = world.cameras; camera < sleeper; camera++)
            decoder_front_report(&camera->front, ACTIVITY_WATCHED);
        play_until(world.arrived + 1, 1);
    }
    assert_int_equal(sleeper->frames, FRAMES / GOP);
    assert_int_equal(sleeper->in_software, 1);
    for (const struct test_camera *camera = world.cameras; camera < sleeper; camera++)
        assert_in_range(camera->frames, FRAMES - GOP, FRAMES);
}

static void a_camera_that_insists_on_nvdec_waits_for_it(void **state)
{
    (void)state;
    begin(X264(""), 100, DECODER_NVDEC);
    play_until(FRAMES, 6);
    for (int i = 0; i < CAMERAS; i++)
        assert_true(world.cameras[i].frames == FRAMES && world.cameras[i].in_software == 0);
}

static void those_without_a_seat_stay_in_software(void **state)
{
    (void)state;
    begin(X264(""), 1e-9, DECODER_AUTO);
    world.budget->max_sessions = 5;
    play_until(FRAMES, 1);
    assert_int_equal(world.opened, 5);
    for (int i = 0; i < CAMERAS; i++) {
        assert_int_equal(world.cameras[i].frames, FRAMES);
        assert_int_equal(world.cameras[i].front.supply.note[0] != '\0', i >= 5);
    }
}

static void disconnect(void)
{
    for (int i = 0; i < CAMERAS; i++) {
        decoder_front_end(&world.cameras[i].front);
        work(&world.cameras[i]);
        world.cameras[i].connection++;
    }
}

static void sessions_outlast_a_short_outage_also_while_they_work_ahead(void **state)
{
    (void)state;
    begin(X264(""), 1e-9, DECODER_AUTO);
    struct nvdec_seat others = {0};
    world.budget->max_sessions = 100;
    AVCodecParameters large = {.width = 1920, .height = 1080};
    nvdec_budget_claim(world.budget, &others, &large, 3000, true, 0);
    play_until(6 * GOP, 1);
    for (int i = 0; i < CAMERAS; i++)
        assert_int_equal(world.cameras[i].frames, 6 * GOP - 1);

    disconnect();
    play_until(FRAMES, 0);
    assert_each_keeps_a_session();
    for (const struct test_camera *camera = world.cameras; camera < world.cameras + CAMERAS;
         camera++) {
        assert_int_equal(camera->reconnects, 1);
        assert_int_equal(camera->frames, FRAMES - 2);
        assert_int_equal(camera->front.lost, 1);
    }

    disconnect();
    world.now_s += 61;
    disconnect();
    nvdec_budget_release(world.budget, &others);
    assert_int_equal(world.budget->sessions + world.budget->seats, 0);
    assert_int_equal(world.cameras[0].frames, FRAMES - 2);
}

int main(void)
{
    ffmpeg_log_install();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_first_sessions_serve_all_and_no_frame_is_lost, end),
        cmocka_unit_test_teardown(sessions_of_h265_are_not_shared_so_keyframes_bridge_the_wait,
                                  end),
        cmocka_unit_test_teardown(cameras_that_get_their_turn_at_a_session_take_no_stand_in, end),
        cmocka_unit_test_teardown(a_camera_that_cannot_share_a_session_takes_a_stand_in_at_once,
                                  end),
        cmocka_unit_test_teardown(software_stands_in_as_far_as_its_share_of_the_cores_goes, end),
        cmocka_unit_test_teardown(cameras_that_stay_in_software_take_the_place_of_stand_ins, end),
        cmocka_unit_test_teardown(a_busy_cpu_ends_stand_ins_and_gives_no_more, end),
        cmocka_unit_test_teardown(a_sleeping_camera_keeps_up_on_a_busy_cpu_without_a_session, end),
        cmocka_unit_test_teardown(
            cameras_that_find_no_session_begin_asleep_and_wake_with_every_frame, end),
        cmocka_unit_test_teardown(the_keyframes_of_a_sleeping_camera_go_before_those_who_are_awake,
                                  end),
        cmocka_unit_test_teardown(a_camera_that_insists_on_nvdec_waits_for_it, end),
        cmocka_unit_test_teardown(those_without_a_seat_stay_in_software, end),
        cmocka_unit_test_teardown(sessions_outlast_a_short_outage_also_while_they_work_ahead, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
