#include <string.h>

#include "gpu/runtime/runtime.h"
#include "tests/support/backends.h"

static void memory_starts_zeroed_and_copies_in_order(void **state)
{
    struct arena arena = {.stream = backend_stream(state)};
    uint8_t *device = arena_device(&arena, 12), *pinned = arena_pinned(&arena, 12);
    assert_int_equal(arena.status, VISION_OK);
    stream_copy_rows(arena.stream, device, 4, "abcd", 2, 2, 2);
    stream_fill(arena.stream, device + 8, 'x', 3);
    stream_copy(arena.stream, pinned, device, 12);
    assert_int_equal(stream_wait(arena.stream), VISION_OK);
    assert_memory_equal(pinned, "ab\0\0cd\0\0xxx", 12);
    arena_release(&arena);
}

/* A byte is handed down a chain of buffers, so it arrives only if every step ran, in order, with
 * its own arguments. There are more lengths than graphs are kept, and one overflows a batch. */
static void batches_replay_any_order_of_kernels(void **state)
{
    enum {
        LONGEST = 70
    };
    static const int lengths[] = {1, 2, 2, 3, 1, 4, 5, 6, 2, LONGEST, LONGEST, 1};
    struct arena arena = {.stream = backend_stream(state)};
    uint8_t *chain[LONGEST + 2];
    for (int i = 0; i < LONGEST + 2; i++)
        chain[i] = arena_pinned(&arena, 1);
    assert_int_equal(arena.status, VISION_OK);
    for (int round = 0; round < 12; round++) {
        int first = round % 2, last = first + lengths[round];
        *chain[first] = round + 1;
        stream_batch(arena.stream);
        for (int i = first; i < last; i++)
            stream_download(arena.stream, chain[i + 1], chain[i], 1);
        assert_int_equal(stream_wait(arena.stream), VISION_OK);
        assert_int_equal(*chain[last], round + 1);
    }
    arena_release(&arena);
}

static void a_lasting_arena_keeps_its_allocations_apart(void **state)
{
    static const size_t sizes[] = {1, 3 << 20, 1000, 900000, 2 << 20, 255, 1500000, 70000, 1};
    enum {
        COUNT = sizeof sizes / sizeof *sizes
    };
    struct arena arena = {.stream = backend_stream(state), .lasting = true};
    many_streams_expected = true;
    uint8_t *parts[COUNT], *read = arena_pinned(&arena, 3 << 20);
    for (int i = 0; i < COUNT; i++) {
        assert_non_null(parts[i] = arena_device(&arena, sizes[i]));
        assert_int_equal((uintptr_t)parts[i] % 256, 0);
        stream_fill(arena.stream, parts[i], i + 1, sizes[i] + ARENA_SLACK_BYTES);
    }
    many_streams_expected = false;
    for (int i = 0; i < COUNT; i++) {
        stream_copy(arena.stream, read, parts[i], sizes[i]);
        assert_int_equal(stream_wait(arena.stream), VISION_OK);
        assert_int_equal(read[0], i + 1);
        assert_memory_equal(read, read + 1, sizes[i] - 1);
    }
    arena_release(&arena);
}

static void pinned_memory_is_reused_and_cleared(void **state)
{
    struct vision_stream *stream = backend_stream(state);
    uint8_t *first = vision_pinned_allocate(stream->device, 5000), ordinary[1];
    assert_true(stream_reads_directly(stream, first, 5000));
    assert_false(stream_reads_directly(stream, ordinary, 1));
    first[4999] = 1;
    vision_pinned_release(stream->device, first);
    assert_ptr_equal(vision_pinned_allocate(stream->device, 5001), first);
    assert_int_equal(first[4999], 0);
    vision_pinned_release(stream->device, first);
    assert_null(vision_pinned_allocate(stream->device, (size_t)1 << 50));
}

static void running_out_of_memory_fails_only_that_arena(void **state)
{
    struct arena arena = {.stream = backend_stream(state)};
    assert_null(arena_device(&arena, (size_t)1 << 40));
    assert_null(arena_device(&arena, 1));
    assert_int_equal(arena.status, VISION_NO_MEMORY);
    assert_non_null(strstr(vision_error(), "out of memory"));
    arena_release(&arena);
    assert_non_null(arena_device(&arena, 1));
    assert_int_equal(stream_wait(arena.stream), VISION_OK);
    arena_release(&arena);
}

static void a_missing_gpu_names_the_cause(void **state)
{
    (void)state;
    struct vision_device *device;
    struct vision_device_params params = {.backend = VISION_CUDA, .gpu = 1000};
    assert_int_equal(vision_device_open(&params, &device), VISION_NO_DEVICE);
    assert_null(device);
    assert_non_null(strstr(vision_error(), "CUDA"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_BACKEND(memory_starts_zeroed_and_copies_in_order),
        ON_EVERY_BACKEND(batches_replay_any_order_of_kernels),
        ON_EVERY_BACKEND(a_lasting_arena_keeps_its_allocations_apart),
        ON_BACKEND(pinned_memory_is_reused_and_cleared, "cuda"),
        ON_BACKEND(running_out_of_memory_fails_only_that_arena, "cuda"),
        cmocka_unit_test(a_missing_gpu_names_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
