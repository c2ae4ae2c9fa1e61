/* A GPU as a device: its primary context, streams, memory and errors. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/runtime/cuda/pinned.h"
#include "gpu/runtime/cuda/queue.h"
#include "gpu/runtime/runtime.h"

static const struct {
    cudaError_t error;
    const char *cause;
} unusable[] = {
    {cudaErrorInsufficientDriver, "no NVIDIA driver is installed, or it is older than this build"},
    {cudaErrorStubLibrary, "only the CUDA Toolkit's stub of the NVIDIA driver is installed"},
    {cudaErrorNoDevice, "the NVIDIA driver sees no GPU"},
    {cudaErrorInvalidDevice, "there is no GPU with that number"},
    {cudaErrorSystemDriverMismatch, "the NVIDIA driver was upgraded while loaded; reboot"},
    {cudaErrorCompatNotSupportedOnDevice, "the NVIDIA library does not match the loaded driver"},
    {cudaErrorSystemNotReady, "the NVIDIA system services have not started"},
    {cudaErrorDevicesUnavailable, "another process holds the GPU exclusively"},
    {cudaErrorNoKernelImageForDevice, "this build has no code for this GPU"},
    {cudaErrorUnsupportedPtxVersion, "the NVIDIA driver is older than this build's CUDA Toolkit"},
    {cudaErrorNotSupported, "this GPU or driver lacks a feature that is needed"},
    {cudaErrorInitializationError, "the NVIDIA driver did not start"},
};

enum vision_status cuda_status(cudaError_t error, const char *action)
{
    if (error == cudaSuccess)
        return VISION_OK;
    /* What is not known to be harmless is taken to have poisoned the context. */
    enum vision_status status = VISION_DEVICE_LOST;
    const char *cause = cudaGetErrorString(error);
    if (error == cudaErrorMemoryAllocation)
        status = VISION_NO_MEMORY;
    if (error == cudaErrorInvalidValue || error == cudaErrorInvalidConfiguration ||
        error == cudaErrorInvalidPitchValue || error == cudaErrorLaunchOutOfResources)
        status = VISION_INVALID;
    for (const auto &known : unusable)
        if (known.error == error) {
            status = VISION_NO_DEVICE;
            cause = known.cause;
        }
    return vision_fail(status, "cannot %s: %s (CUDA error %d)", action, cause, (int)error);
}

cudaError_t select_gpu(int gpu)
{
    static thread_local int selected = -1;
    cudaError_t error = gpu == selected ? cudaSuccess : cudaSetDevice(gpu);
    selected = error ? -1 : gpu;
    return error;
}

bool queue_check(struct vision_stream *stream, cudaError_t error, const char *action)
{
    if (stream->status == VISION_OK)
        stream->status = cuda_status(error, action);
    return error == cudaSuccess;
}

static enum vision_status gpu_count(int *count)
{
    return cuda_status(cudaGetDeviceCount(count), "use CUDA") ? VISION_NO_DEVICE : VISION_OK;
}

/* Its attributes can be read only if this build has code that the GPU runs. */
static __global__ void probe(void)
{
}

static cudaError_t current_context(void **context)
{
    void *entry;
    cudaDriverEntryPointQueryResult found;
#if CUDART_VERSION >= 12050
    cudaError_t error =
        cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &entry, 12000, 0, &found);
#else
    cudaError_t error = cudaGetDriverEntryPoint("cuCtxGetCurrent", &entry, 0, &found);
#endif
    if (error != cudaSuccess || found != cudaDriverEntryPointSuccess)
        return error ? error : cudaErrorNotSupported;
    return (cudaError_t)((CUresult(*)(CUcontext *))entry)((CUcontext *)context);
}

static enum vision_status gpu_open(struct vision_device *device,
                                   const struct vision_device_params *params)
{
    cudaDeviceProp properties;
    cudaFuncAttributes attributes;
    cudaError_t error =
        cudaInitDevice(params->gpu, cudaDeviceScheduleBlockingSync, cudaInitDeviceFlagsAreValid);
    error = error ? error : select_gpu(params->gpu);
    error = error ? error : cudaGetDeviceProperties(&properties, params->gpu);
    error = error ? error : cudaFuncGetAttributes(&attributes, probe);
    error = error ? error : current_context(&device->info.cuda_context);
    if (error != cudaSuccess) {
        cuda_status(error, "open the GPU");
        return error == cudaErrorMemoryAllocation ? VISION_NO_MEMORY : VISION_NO_DEVICE;
    }
    device->target = TARGET_CUDA;
    device->gpu = params->gpu;
    device->info.memory_bytes = properties.totalGlobalMem;
    snprintf(device->info.name, sizeof device->info.name, "%.127s", properties.name);
    return VISION_OK;
}

static size_t gpu_free_bytes(const struct vision_device *device)
{
    exclusive_scope exclusive;
    size_t free_bytes, total_bytes;
    bool failed = select_gpu(device->gpu) || cudaMemGetInfo(&free_bytes, &total_bytes);
    return failed ? 0 : free_bytes;
}

static enum vision_status gpu_wait_default(const struct vision_device *device)
{
    cudaError_t error = select_gpu(device->gpu);
    return cuda_status(error ? error : cudaStreamSynchronize(cudaStreamLegacy), "finish decoding");
}

static enum vision_status gpu_create_stream(struct vision_stream *stream)
{
    stream->queue = (struct cuda_queue *)calloc(1, sizeof *stream->queue);
    if (!stream->queue)
        return vision_fail(VISION_NO_MEMORY, "out of memory for a stream");
    __atomic_add_fetch(&stream->device->streams, 1, __ATOMIC_RELAXED);
    exclusive_scope exclusive;
    cudaError_t error = select_gpu(stream->device->gpu);
    if (!error)
        error =
            cudaStreamCreateWithFlags((cudaStream_t *)&stream->cuda_stream, cudaStreamNonBlocking);
    if (!error)
        error = cudaEventCreateWithFlags(&stream->queue->done,
                                         cudaEventBlockingSync | cudaEventDisableTiming);
    if (!error)
        error = cudaEventCreateWithFlags(&stream->queue->reached, cudaEventDisableTiming);
    if (!error)
        error = pinned_allocate(sizeof *stream->queue->finished, (void **)&stream->queue->finished);
    return cuda_status(error, "create a stream");
}

static void gpu_destroy_stream(struct vision_stream *stream)
{
    if (!stream->queue)
        return;
    __atomic_sub_fetch(&stream->device->streams, 1, __ATOMIC_RELAXED);
    select_gpu(stream->device->gpu);
    /* Only during a wait of this kind does the driver give freed memory back. */
    if (stream->cuda_stream)
        cudaStreamSynchronize((cudaStream_t)stream->cuda_stream);
    exclusive_scope exclusive;
    for (struct replay &replay : stream->queue->replays)
        replay_release(&replay);
    if (stream->queue->done)
        cudaEventDestroy(stream->queue->done);
    if (stream->queue->reached)
        cudaEventDestroy(stream->queue->reached);
    if (stream->cuda_stream)
        cudaStreamDestroy((cudaStream_t)stream->cuda_stream);
    pinned_release(stream->queue->finished);
    free(stream->queue);
}

static void gpu_fill(struct vision_stream *stream, void *memory, uint8_t value, size_t bytes)
{
    queue_check(stream, cudaMemsetAsync(memory, value, bytes, queue_flush(stream)), "fill memory");
}

static enum vision_status gpu_allocate_pinned(const struct vision_device *device, size_t bytes,
                                              void **out)
{
    cudaError_t error = select_gpu(device->gpu);
    error = error ? error : pinned_allocate(bytes, out);
    if (error == cudaSuccess)
        memset(*out, 0, bytes);
    return cuda_status(error, "allocate pinned memory");
}

/* The driver's pool needs no wait for the other streams, as cudaFree() does. But it grows by 32 MB,
 * and one allocation that stays keeps all of that. */
static enum vision_status gpu_allocate_device(struct vision_stream *stream, size_t bytes,
                                              void **out)
{
    return cuda_status(cudaMallocAsync(out, bytes, queue_flush(stream)), "allocate GPU memory");
}

static void gpu_release_device(struct vision_stream *stream, void *memory)
{
    queue_check(stream, cudaFreeAsync(memory, queue_flush(stream)), "free memory");
}

static enum vision_status gpu_allocate_slab(const struct vision_device *device, size_t bytes,
                                            void **out)
{
    exclusive_scope exclusive;
    cudaError_t error = select_gpu(device->gpu);
    return cuda_status(error ? error : cudaMalloc(out, bytes), "allocate GPU memory");
}

static void gpu_release_slab(const struct vision_device *device, void *memory)
{
    exclusive_scope exclusive;
    if (select_gpu(device->gpu) == cudaSuccess)
        cudaFree(memory);
}

static void gpu_copy(struct vision_stream *stream, const struct row_copy *copy)
{
    cudaStream_t cuda_stream = queue_flush(stream);
    cudaError_t error =
        copy->rows == 1
            ? cudaMemcpyAsync(copy->to, copy->from, copy->row_bytes, cudaMemcpyDefault, cuda_stream)
            : cudaMemcpy2DAsync(copy->to, copy->to_stride_bytes, copy->from,
                                copy->from_stride_bytes, copy->row_bytes, copy->rows,
                                cudaMemcpyDefault, cuda_stream);
    queue_check(stream, error, "copy memory");
}

struct download_args {
    uint4 *to;
    const uint4 *from;
    size_t count;
};

static __global__ void download(const struct download_args args)
{
    size_t index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < args.count)
        args.to[index] = args.from[index];
}

static void gpu_download(struct vision_stream *stream, const struct row_copy *copy)
{
    struct download_args args = {(uint4 *)copy->to, (const uint4 *)copy->from,
                                 DIVIDE_UP(copy->row_bytes, sizeof(uint4))};
    launch(stream, download, DIVIDE_UP(args.count, 256), 256, args);
}

static void gpu_batch(struct vision_stream *stream, bool gather)
{
    if (gather)
        stream->queue->gathering = true;
    else
        queue_flush(stream);
}

static void gpu_precede(struct vision_stream *stream, const struct vision_stream *next)
{
    cudaEvent_t reached = stream->queue->reached;
    cudaError_t error = cudaEventRecord(reached, queue_flush(stream));
    error = error ? error : cudaStreamWaitEvent((cudaStream_t)next->cuda_stream, reached);
    queue_check(stream, error, "order two streams");
}

const struct backend cuda_backend = {
    .count = gpu_count,
    .open = gpu_open,
    .free_bytes = gpu_free_bytes,
    .wait_default = gpu_wait_default,
    .allocate_pinned = gpu_allocate_pinned,
    .is_pinned = pinned_contains,
    .release_pinned = pinned_release,
    .create_stream = gpu_create_stream,
    .destroy_stream = gpu_destroy_stream,
    .allocate_device = gpu_allocate_device,
    .release_device = gpu_release_device,
    .allocate_slab = gpu_allocate_slab,
    .release_slab = gpu_release_slab,
    .copy = gpu_copy,
    .fill = gpu_fill,
    .download = gpu_download,
    .batch = gpu_batch,
    .precede = gpu_precede,
    .wait = queue_wait,
};
