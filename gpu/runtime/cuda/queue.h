/* A stream's state, shared by the runtime and the launcher. */
#pragma once

#include "gpu/runtime/cuda/launch.h"

enum {
    BATCH_MAX_CALLS = 48,
    BATCH_ARGS_BYTES = 16384,
    QUEUE_GRAPHS = 6,
};

struct batch {
    int count;
    struct kernel_call calls[BATCH_MAX_CALLS];
    unsigned args_offsets[BATCH_MAX_CALLS + 1];
    alignas(16) uint8_t args[BATCH_ARGS_BYTES];
};

/* A graph, with the calls that its nodes hold now. */
struct replay {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaGraphNode_t nodes[BATCH_MAX_CALLS];
    uint64_t last_used;
    struct batch batch;
};

struct cuda_queue {
    cudaEvent_t done;
    cudaEvent_t reached; /* for another stream to wait on; unlike `done` it raises no interrupt */
    int *finished;       /* pinned; the GPU sets it for a wait that does not use `done` */
    bool gathering;
    uint64_t batch_count;
    struct batch gathered;
    struct replay replays[QUEUE_GRAPHS];
};

/* Marks its scope as a call that needs the driver to itself. */
struct exclusive_scope {
    struct vision_exclusive_call call;

    exclusive_scope()
    {
        vision_exclusive_begin(&call);
    }
    ~exclusive_scope()
    {
        vision_exclusive_end(&call);
    }
};

/* Turns a CUDA error into a status and sets vision_error(). `action` reads "cannot <action>". */
enum vision_status cuda_status(cudaError_t error, const char *action);

/* cudaSetDevice(), skipped when this thread has that GPU already. */
cudaError_t select_gpu(int gpu);

/* Keeps the stream's first failure. True if `error` is none. */
bool queue_check(struct vision_stream *stream, cudaError_t error, const char *action);

/* Selects the stream's GPU for this thread and sends any gathered batch, so that what is queued
 * next runs after it. */
cudaStream_t queue_flush(struct vision_stream *stream);

void queue_wait(struct vision_stream *stream);

void replay_release(struct replay *replay);
