/* Launches kernels one by one, or gathers a batch and replays it as a graph. A graph is built once
 * for each order of kernels; afterwards only the nodes whose arguments changed are touched. */
#include <mutex>
#include <string.h>

#include "gpu/runtime/cuda/queue.h"

static const void *args_of(const struct batch *batch, int index)
{
    return batch->args + batch->args_offsets[index];
}

static bool same_kernels(const struct batch *a, const struct batch *b)
{
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = a->calls[i].kernel == b->calls[i].kernel;
    return same;
}

static_assert(BATCH_MAX_CALLS <= 64, "a set of calls is one word");

/* Bit i is set if call i differs between two batches of the same kernels. */
static uint64_t changed_calls(const struct batch *a, const struct batch *b)
{
    uint64_t changed = 0;
    for (int i = 0; i < a->count; i++)
        if (memcmp(&a->calls[i], &b->calls[i], sizeof a->calls[i]) != 0 ||
            memcmp(args_of(a, i), args_of(b, i), a->calls[i].args_bytes) != 0)
            changed |= (uint64_t)1 << i;
    return changed;
}

void replay_release(struct replay *replay)
{
    if (replay->executable)
        cudaGraphExecDestroy(replay->executable);
    if (replay->graph)
        cudaGraphDestroy(replay->graph);
    *replay = {};
}

/* The closest graph for this order of kernels, with the calls to update in it; or else false and
 * the one unused for longest. Buffers swap roles from frame to frame, so an order whose arguments
 * change much gets a second graph. */
static bool find_replay(struct cuda_queue *queue, struct replay **out, uint64_t *changed)
{
    const int few_changes = 4;
    struct replay *oldest = queue->replays, *closest = NULL;
    int candidates = 0, least_changes = BATCH_MAX_CALLS + 1;
    for (struct replay &replay : queue->replays) {
        if (replay.last_used < oldest->last_used)
            oldest = &replay;
        if (!same_kernels(&replay.batch, &queue->gathered))
            continue;
        candidates++;
        uint64_t differing = changed_calls(&replay.batch, &queue->gathered);
        int changes = __builtin_popcountll(differing);
        if (changes < least_changes) {
            least_changes = changes;
            closest = &replay;
            *changed = differing;
        }
        if (changes <= few_changes)
            break;
    }
    bool found = least_changes <= few_changes || candidates > 1;
    *out = found ? closest : oldest;
    return found;
}

static cudaError_t replay_load(struct replay *replay, const struct batch *batch, uint64_t changed)
{
    bool fresh = !replay->executable;
    cudaError_t error = fresh ? cudaGraphCreate(&replay->graph, 0) : cudaSuccess;
    for (int i = 0; error == cudaSuccess && i < batch->count; i++) {
        const struct kernel_call *call = &batch->calls[i];
        void *args = (void *)args_of(batch, i);
        cudaKernelNodeParams node = {(void *)call->kernel, call->grid, call->block,
                                     call->shared_bytes,   &args,      NULL};
        if (fresh)
            error = cudaGraphAddKernelNode(&replay->nodes[i], replay->graph,
                                           i ? &replay->nodes[i - 1] : NULL, i ? 1 : 0, &node);
        else if (changed >> i & 1)
            error = cudaGraphExecKernelNodeSetParams(replay->executable, replay->nodes[i], &node);
    }
    if (error == cudaSuccess && fresh)
        error = cudaGraphInstantiate(&replay->executable, replay->graph, 0);
    if (error == cudaSuccess)
        memcpy((void *)&replay->batch, batch,
               offsetof(struct batch, args) + batch->args_offsets[batch->count]);
    else
        replay_release(replay);
    return error;
}

static void launch_one(struct vision_stream *stream, const struct kernel_call *call,
                       const void *args)
{
    queue_check(stream,
                cudaLaunchKernel(call->kernel, call->grid, call->block, (void **)&args,
                                 call->shared_bytes, (cudaStream_t)stream->cuda_stream),
                "launch a kernel");
}

/* The driver builds graphs one at a time. While hundreds of cameras start, a stream does without
 * one for its first batch, and whenever its turn is slow to come. It does wait a while: single
 * launches at the full rate would fill the driver, and no graph would ever be built. */
static void launch_gathered(struct vision_stream *stream)
{
    static std::timed_mutex building;
    const std::chrono::milliseconds longest_wait(250);
    struct cuda_queue *queue = stream->queue;
    const struct batch *batch = &queue->gathered;
    struct replay *replay;
    uint64_t changed = 0;
    cudaError_t error;
    bool is_first = queue->batch_count++ == 0;
    if (find_replay(queue, &replay, &changed)) {
        error = replay_load(replay, batch, changed);
    } else if (!is_first && building.try_lock_for(longest_wait)) {
        exclusive_scope exclusive;
        replay_release(replay);
        error = replay_load(replay, batch, 0);
        building.unlock();
    } else {
        for (int i = 0; i < batch->count && stream->status == VISION_OK; i++)
            launch_one(stream, &batch->calls[i], args_of(batch, i));
        return;
    }
    replay->last_used = queue->batch_count;
    if (queue_check(stream, error, "prepare a graph"))
        queue_check(stream, cudaGraphLaunch(replay->executable, (cudaStream_t)stream->cuda_stream),
                    "launch a graph");
}

cudaStream_t queue_flush(struct vision_stream *stream)
{
    struct cuda_queue *queue = stream->queue;
    exclusive_give_way();
    queue_check(stream, select_gpu(stream->device->gpu), "select the GPU");
    if (queue->gathered.count > 0 && stream->status == VISION_OK)
        launch_gathered(stream);
    queue->gathered.count = 0;
    queue->gathering = false;
    return (cudaStream_t)stream->cuda_stream;
}

static bool gather(struct batch *batch, const struct kernel_call *call, const void *args)
{
    unsigned offset = batch->args_offsets[batch->count];
    unsigned end = offset + ROUND_UP(call->args_bytes, 16);
    if (batch->count == BATCH_MAX_CALLS || end > BATCH_ARGS_BYTES)
        return false;
    memcpy(batch->args + offset, args, call->args_bytes);
    batch->calls[batch->count++] = *call;
    batch->args_offsets[batch->count] = end;
    return true;
}

void launch_call(struct vision_stream *stream, const struct kernel_call *call, const void *args)
{
    if (stream->status != VISION_OK ||
        (stream->queue->gathering && gather(&stream->queue->gathered, call, args)))
        return;
    queue_flush(stream);
    launch_one(stream, call, args);
}
