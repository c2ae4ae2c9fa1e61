#include "daemon/commands/bench_capacity.h"

#include "config/load.h"
#include "daemon/ingest/decode/nvdec_budget.h"

static void cap(struct bench_capacity *capacity, double cameras, const char *limit)
{
    if (cameras < capacity->cameras)
        *capacity =
            (struct bench_capacity){(int)cameras, FFMIN(capacity->on_nvdec, (int)cameras), limit};
}

/* As the daemon places them: on NVDEC first, then in software on the cores that are left. */
static struct bench_capacity fill_decoders(const struct bench_costs *costs)
{
    double cores = BENCH_USABLE_SHARE * costs->cores;
    struct bench_capacity nvdec = {CONFIG_MAX_CAMERAS, CONFIG_MAX_CAMERAS,
                                   "the size of one daemon"};
    if (costs->nvdec.on_nvdec) {
        cap(&nvdec, NVDEC_JOIN_LOAD * costs->nvdec.frames_per_s / costs->fps, "NVDEC's throughput");
        if (costs->nvdec_sessions)
            cap(&nvdec, costs->nvdec_sessions, "NVDEC's sessions");
        cap(&nvdec, cores / (costs->nvdec.cpu_s * costs->fps), "the CPU");
        cores -= nvdec.cameras * costs->nvdec.cpu_s * costs->fps;
    } else {
        nvdec.cameras = nvdec.on_nvdec = 0;
    }
    const struct bench_figures *software = &costs->software;
    if (software->cpu_s == 0)
        return nvdec;
    /* A camera analyses on one thread, and only the largest pictures are decoded on more. */
    if (nvdec.cameras == 0 && software->cpu_s * (1 - software->decoding_share) * costs->fps > 1)
        return (struct bench_capacity){.limit = "the speed of one core"};
    int more = (int)fmin(cores / (software->cpu_s * costs->fps), CONFIG_MAX_CAMERAS + 1);
    if (nvdec.cameras > 0 && more == 0)
        return nvdec;
    const char *limit = nvdec.cameras > 0                ? "the CPU, once NVDEC is full"
                        : software->decoding_share > 0.5 ? "the CPU, mostly for decoding"
                                                         : "the CPU, mostly for analysis";
    return (struct bench_capacity){nvdec.cameras + more, nvdec.cameras, limit};
}

struct bench_capacity bench_capacity_of(const struct bench_costs *costs)
{
    struct bench_capacity capacity = fill_decoders(costs);
    double camera_bytes =
        fmax(costs->software.memory_bytes, costs->nvdec.memory_bytes) + costs->held_bytes;
    cap(&capacity, BENCH_USABLE_SHARE * costs->memory_bytes / camera_bytes, "memory");
    if (costs->gpu_frames_per_s > 0) {
        cap(&capacity, BENCH_USABLE_SHARE * costs->gpu_frames_per_s / costs->fps,
            "analysis on the GPU");
        double gpu_bytes = fmax(costs->software.gpu_bytes, costs->nvdec.gpu_bytes);
        cap(&capacity, BENCH_USABLE_SHARE * costs->gpu_free_bytes / gpu_bytes, "GPU memory");
    }
    cap(&capacity, CONFIG_MAX_CAMERAS, "the size of one daemon");
    return capacity;
}
