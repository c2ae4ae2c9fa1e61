#include <pthread.h>
#include <string.h>

#include "gpu/runtime/backend.h"
#include "tests/support/backends.h"
#include "tests/support/frames.h"

enum {
    WIDTH = 203,
    HEIGHT = 117,
    PIXELS = WIDTH * HEIGHT,
    SIDE = 30,
    TOP = 40,
    QUIET_FRAMES = 20,
    FRAMES = 36
};

struct camera {
    struct vision_stream *stream;
    struct vision_motion_shape shape;
    const uint8_t *ignored;
    float sensitivity;
    bool probes; /* after each frame, one that has the square elsewhere */
    bool digests_points;
    int probed_blobs;

    enum vision_status status;
    uint64_t digest; /* of every frame's mask, blobs and cells */
    int blob_count;
    struct vision_blob largest;
    uint8_t mask[PIXELS], background[2 * PIXELS], frame[2 * PIXELS];
};

static int square_left(int frame)
{
    return 10 + 6 * (frame - QUIET_FRAMES);
}

static int scene_level(int x, int y)
{
    return 40 + (x / 7 * 13 + y / 5 * 29) % 50;
}

/* A bright chequered square crosses a dark, slightly noisy scene. */
static void draw_frame(uint8_t *pixels, int frame)
{
    uint64_t random = frame;
    memset(pixels + PIXELS, 128, PIXELS);
    for (int i = 0; i < PIXELS; i++) {
        int x = i % WIDTH, y = i / WIDTH, u = x - square_left(frame), v = y - TOP;
        bool inside = frame >= QUIET_FRAMES && u >= 0 && u < SIDE && v >= 0 && v < SIDE;
        pixels[i] = (inside ? 170 + (u / 4 + v / 4) % 2 * 70 : scene_level(x, y)) +
                    random_next(&random) % 3;
    }
}

static void digest(struct camera *camera, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        camera->digest = camera->digest * 1099511628211U + ((const uint8_t *)bytes)[i];
}

static enum vision_status watch(struct camera *camera, struct vision_motion *motion)
{
    enum vision_status status = vision_motion_ignore(motion, camera->ignored);
    for (int n = 0; n < FRAMES && status == VISION_OK; n++) {
        draw_frame(camera->frame, n);
        struct vision_frame frame = frame_420(camera->frame, WIDTH, HEIGHT, true);
        struct vision_motion_params params = {
            .elapsed_s = n ? 0.1F : 0, .memory_s = 30, .sensitivity = camera->sensitivity};
        struct vision_motion_result result;
        if ((status = vision_motion_update(motion, &frame, &params, &result)) != VISION_OK)
            return status;
        camera->blob_count = result.blob_count;
        camera->largest = result.blobs[0];
        for (int i = 0; i < result.blob_count; i++)
            digest(camera, &result.blobs[i].box, sizeof(struct vision_box));
        digest(camera, result.cells.foreground, (size_t)result.cells.width * result.cells.height);
        digest(camera, result.cells.brightness, (size_t)result.cells.width * result.cells.height);
        if (camera->digests_points)
            digest(camera, result.points, result.point_count * sizeof *result.points);
        if (camera->probes) {
            draw_frame(camera->frame, QUIET_FRAMES + (n + 9) % 20);
            if ((status = vision_motion_probe(motion, &frame, &params, &result)) != VISION_OK)
                return status;
            camera->probed_blobs += result.blob_count;
        }
        status = vision_motion_mask(motion, camera->mask);
        digest(camera, camera->mask, PIXELS);
    }
    uint8_t *planes = camera->background;
    struct vision_picture picture = {
        WIDTH, HEIGHT, {planes, planes + PIXELS, planes + PIXELS * 3 / 2}};
    return status ? status : vision_motion_background(motion, &picture);
}

static void *run_camera(void *context)
{
    struct camera *camera = context;
    struct vision_motion *motion;
    camera->status = vision_motion_create(camera->stream, &camera->shape, &motion);
    if (camera->status == VISION_OK)
        camera->status = watch(camera, motion);
    vision_motion_destroy(motion);
    return NULL;
}

static void finds_the_square_and_keeps_the_background(void **state)
{
    static struct camera camera;
    camera = (struct camera){
        .stream = backend_stream(state), .shape = {WIDTH, HEIGHT, 3, 3}, .sensitivity = 5};
    run_camera(&camera);
    assert_int_equal(camera.status, VISION_OK);
    assert_int_equal(camera.blob_count, 1);
    assert_float_equal(camera.largest.centre_x, square_left(FRAMES - 1) + (SIDE - 1) / 2.0, 2);
    assert_float_equal(camera.largest.centre_y, TOP + (SIDE - 1) / 2.0, 2);
    assert_float_equal(camera.largest.area, SIDE * SIDE, SIDE * SIDE / 5.0);
    for (int i = 0; i < PIXELS; i++)
        assert_float_equal(camera.background[i], scene_level(i % WIDTH, i / WIDTH) + 1, 2);
}

static void ignored_pixels_never_reach_the_mask(void **state)
{
    static uint8_t ignored[PIXELS];
    static struct camera camera;
    int edge = TOP + SIDE / 2;
    memset(ignored, 1, (size_t)edge * WIDTH);
    camera = (struct camera){.stream = backend_stream(state),
                             .shape = {WIDTH, HEIGHT, 1, 3},
                             .sensitivity = 5,
                             .ignored = ignored};
    run_camera(&camera);
    assert_int_equal(camera.status, VISION_OK);
    assert_null(memchr(camera.mask, 255, (size_t)edge * WIDTH));
    assert_int_equal(camera.blob_count, 1);
}

static void cameras_together_equal_the_baseline_alone(void **state)
{
    enum {
        CAMERAS = 4
    };
    static struct camera together[CAMERAS], alone[CAMERAS];
    struct vision_device *device = backend_stream(state)->device;
    struct vision_stream *baseline = baseline_stream();
    pthread_t threads[CAMERAS];
    for (int i = 0; i < CAMERAS; i++) {
        together[i] = alone[i] =
            (struct camera){.stream = baseline,
                            .shape = {WIDTH - 31 * i, HEIGHT - 18 * i, i % 2 ? 1 : 3, 2 + 2 * i},
                            .sensitivity = 10 - 3 * i};
        run_camera(&alone[i]);
        assert_int_equal(vision_stream_create(device, &together[i].stream), VISION_OK);
    }
    struct vision_stream *crowd[FEW_STREAMS];
    for (int i = 0; i < FEW_STREAMS; i++)
        assert_int_equal(vision_stream_create(device, &crowd[i]), VISION_OK);
    for (int i = 0; i < CAMERAS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_camera, &together[i]), 0);
    for (int i = 0; i < CAMERAS; i++) {
        pthread_join(threads[i], NULL);
        vision_stream_destroy(together[i].stream);
    }
    for (int i = 0; i < FEW_STREAMS; i++)
        vision_stream_destroy(crowd[i]);
    for (int i = 0; i < CAMERAS; i++) {
        assert_int_equal(together[i].status | alone[i].status, VISION_OK);
        assert_int_equal(together[i].digest, alone[i].digest);
        assert_memory_equal(together[i].background, alone[i].background, sizeof alone->background);
    }
}

static void bad_shapes_and_settings_are_refused(void **state)
{
    static const struct vision_motion_shape shapes[] = {
        {15, 16, 1, 3}, {16, 8193, 1, 3}, {-1, 16, 1, 3}, {16, 16, 2, 3},
        {16, 16, 4, 3}, {16, 16, 3, 0},   {16, 16, 3, 9}};
    static struct camera camera;
    camera.stream = backend_stream(state);
    camera.sensitivity = 5;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        camera.shape = shapes[i];
        run_camera(&camera);
        assert_int_equal(camera.status, VISION_INVALID);
    }
    camera.shape = (struct vision_motion_shape){16, 16, 1, 3};
    camera.sensitivity = 11;
    run_camera(&camera);
    assert_int_equal(camera.status, VISION_INVALID);
    assert_non_null(strstr(vision_error(), "sensitivity"));
}

static void a_probe_sees_the_square_and_leaves_no_trace(void **state)
{
    static struct camera cameras[2];
    struct vision_stream *stream = backend_stream(state);
    for (int i = 0; i < 2; i++) {
        cameras[i] = (struct camera){.stream = stream,
                                     .shape = {WIDTH, HEIGHT, 3, 3},
                                     .sensitivity = 5,
                                     .probes = i,
                                     .digests_points = true};
        run_camera(&cameras[i]);
        assert_int_equal(cameras[i].status, VISION_OK);
    }
    assert_true(cameras[1].probed_blobs >= FRAMES);
    assert_true(cameras[0].digest == cameras[1].digest);
    assert_memory_equal(cameras[0].background, cameras[1].background, PIXELS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_BACKEND(finds_the_square_and_keeps_the_background),
        ON_EVERY_BACKEND(ignored_pixels_never_reach_the_mask),
        ON_EVERY_BACKEND(cameras_together_equal_the_baseline_alone),
        ON_EVERY_BACKEND(a_probe_sees_the_square_and_leaves_no_trace),
        ON_EVERY_BACKEND(bad_shapes_and_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
