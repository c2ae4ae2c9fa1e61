/* On a stand-in for a GPU, whose memory is only addresses. */
#include "gpu/runtime/runtime.h"
#include "tests/support/unit.h"

static const size_t MB = 1 << 20;

static struct {
    size_t free_bytes;
    int calls, held;
} driver;

static enum vision_status allocate_slab(const struct vision_device *device, size_t bytes,
                                        void **out)
{
    (void)device;
    static uintptr_t next = 1 << 21;
    if (bytes > driver.free_bytes)
        return VISION_NO_MEMORY;
    *out = (void *)next; /* NOLINT(performance-no-int-to-ptr) */
    next += bytes;
    driver.free_bytes -= bytes;
    driver.calls++;
    driver.held++;
    return VISION_OK;
}

static void release_slab(const struct vision_device *device, void *memory)
{
    (void)device, (void)memory;
    driver.held--;
}

static const struct backend backend = {.allocate_slab = allocate_slab,
                                       .release_slab = release_slab};
static const struct vision_device gpus[2] = {{.backend = &backend}, {.backend = &backend}};

static char *allocate(int gpu, size_t bytes)
{
    void *memory;
    assert_int_equal(vision_memory_allocate(&gpus[gpu], bytes, &memory), VISION_OK);
    return memory;
}

static void a_thousand_cameras_take_few_calls_and_give_all_back(void **state)
{
    (void)state;
    enum {
        COUNT = 2000
    };
    static char *blocks[COUNT];
    const size_t sizes[] = {12 * MB, MB / 2 + 1}, all_bytes = 80000 * MB;
    driver.free_bytes = all_bytes;
    for (int i = 0; i < COUNT; i++)
        blocks[i] = allocate(0, sizes[i % 2]);
    assert_in_range(driver.calls, 1, 50);
    assert_in_range(all_bytes - driver.free_bytes, 12500 * MB, 14500 * MB);

    int calls = driver.calls;
    for (int i = COUNT / 2; i < COUNT; i += 3) {
        vision_memory_release(&gpus[0], blocks[i]);
        blocks[i] = allocate(0, sizes[i % 2]);
    }
    assert_int_equal(driver.calls, calls);
    for (int i = 0; i < COUNT; i++)
        for (int j = 0; j < COUNT; j++)
            if (i != j && (uintptr_t)blocks[j] - (uintptr_t)blocks[i] < sizes[i % 2])
                fail_msg("block %d lies in block %d", j, i);
    for (int i = 0; i < COUNT; i++)
        vision_memory_release(&gpus[0], blocks[i]);
    assert_int_equal(driver.held, 0);
}

static void the_last_memory_is_used_and_gpus_share_none(void **state)
{
    (void)state;
    void *none;
    driver.free_bytes = 104 * MB;
    char *large = allocate(0, 100 * MB), *small = allocate(0, MB), *other = allocate(1, MB);
    assert_int_equal(driver.held, 3);
    assert_int_equal(vision_memory_allocate(&gpus[0], 2 * MB, &none), VISION_NO_MEMORY);
    assert_null(none);
    vision_memory_release(&gpus[0], large);
    vision_memory_release(&gpus[0], small);
    vision_memory_release(&gpus[1], other);
    assert_int_equal(driver.held, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_cameras_take_few_calls_and_give_all_back),
        cmocka_unit_test(the_last_memory_is_used_and_gpus_share_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
