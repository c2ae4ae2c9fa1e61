/* Waiting for a stream's work without using the CPU. */
#include <unistd.h>

#include "gpu/runtime/cuda/queue.h"

enum : unsigned {
    FIRST_SLEEP_US = 300, /* about as long as a frame's kernels take */
    LONGEST_SLEEP_US = 4000,
};

struct flag_args {
    volatile int *flag;
};

static __global__ void raise_flag(const struct flag_args args)
{
    __threadfence_system();
    *args.flag = 1;
}

static cudaError_t wait_in_driver(struct vision_stream *stream)
{
    cudaError_t error = cudaEventRecord(stream->queue->done, queue_flush(stream));
    return error ? error : cudaEventSynchronize(stream->queue->done);
}

/* Only the driver knows of a failure, so it is asked too once the work is late. */
static cudaError_t wait_by_polling(struct vision_stream *stream)
{
    /* Work that was sent earlier may be over already. */
    if (stream->queue->gathered.count == 0 && cudaStreamQuery(queue_flush(stream)) == cudaSuccess)
        return cudaSuccess;
    int *flag = stream->queue->finished;
    __atomic_store_n(flag, 0, __ATOMIC_SEQ_CST);
    launch(stream, raise_flag, 1, 1, flag_args{flag});
    cudaStream_t cuda_stream = queue_flush(stream);
    for (unsigned sleep_us = FIRST_SLEEP_US; !__atomic_load_n(flag, __ATOMIC_ACQUIRE);
         sleep_us = min(sleep_us * 3 / 2, LONGEST_SLEEP_US)) {
        cudaError_t error =
            sleep_us == LONGEST_SLEEP_US ? cudaStreamQuery(cuda_stream) : cudaErrorNotReady;
        if (error != cudaErrorNotReady)
            return error;
        usleep(sleep_us);
    }
    return cudaSuccess;
}

/* The driver's wait ends soonest. But each of the GPU's interrupts wakes every thread in it, those
 * of the decoders too, so with many cameras it costs the square of their number. */
void queue_wait(struct vision_stream *stream)
{
    bool many = __atomic_load_n(&stream->device->streams, __ATOMIC_RELAXED) > FEW_STREAMS;
    queue_check(stream, many ? wait_by_polling(stream) : wait_in_driver(stream),
                "finish work on the GPU");
}
