#include "tests/support/backends.h"

#include "gpu/runtime/runtime.h"
#include "tests/support/devices.h"

static struct {
    struct vision_device *device;
    struct vision_stream *stream;
} opened[32];
static size_t opened_count;

static struct vision_stream *open_stream(const char *backend)
{
    assert_true(opened_count < sizeof opened / sizeof *opened);
    struct vision_device *device = device_named(backend);
    many_streams_expected = false; /* so that a sanitizer knows the bounds of each allocation */
    if (!device) {
        print_message("%s\n", vision_error());
        skip();
    }
    opened[opened_count].device = device;
    struct vision_stream **stream = &opened[opened_count++].stream;
    assert_int_equal(vision_stream_create(device, stream), VISION_OK);
    return *stream;
}

struct vision_stream *backend_stream(void **state)
{
    return open_stream(*state);
}

struct vision_stream *baseline_stream(void)
{
    return open_stream("baseline");
}

int backend_teardown(void **state)
{
    (void)state;
    while (opened_count > 0) {
        vision_stream_destroy(opened[--opened_count].stream);
        vision_device_close(opened[opened_count].device);
    }
    return 0;
}
