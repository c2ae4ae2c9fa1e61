/* vigil bench: how many cameras like a video this machine carries, and what limits that. */
#include "daemon/commands/bench_capacity.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/shared_options.h"
#include "daemon/ingest/decode/nvdec_budget.h"
#include "daemon/machine.h"

enum {
    GPU_CAMERAS = 24,        /* enough to keep the seven decoders of an H100 busy */
    GPU_REPEATS = 8,         /* analyses of each frame, to find the GPU's own limit */
    MAX_THREADS = 32,        /* more tell nothing new, and need gigabytes */
    THREAD_PIXELS = 2000000, /* small cameras share a thread until they have as many */
    MAX_THREAD_CAMERAS = 8,
};
/* Clips start before their event and at a keyframe, which takes about this much more. */
static const double HELD_BEYOND_PRE_ROLL_S = 7;

struct bench {
    struct camera_settings settings;
    struct command_stream compute;
    struct vision_device_info device;
    struct bench_clip clip;
    struct bench_costs costs;
    double seconds;
};

static void print_setting(const struct bench *bench, const char *path)
{
    const AVCodecParameters *format = bench->clip.file.stream->codecpar;
    printf("Video     %s%s %dx%d, %.4g frames a second, %.1f Mbit/s\n", path ? "" : "generated ",
           avcodec_get_name(format->codec_id), format->width, format->height, bench->clip.fps,
           bench->clip.bytes_per_s * 8 / 1e6);
    printf("Machine   %.3g cores, %.1f GB; back end %s (%s)\n", bench->costs.cores,
           bench->costs.memory_bytes / 1e9, devices_backend_name(&bench->compute.devices),
           bench->device.name);
}

static void print_figures(const char *decoder, const struct bench_figures *figures, double fps)
{
    printf("%-9s %.0f frames a second, analysed at %dx%d\n", decoder, figures->frames_per_s,
           figures->width, figures->height);
    printf("          a camera takes %.1f%% of a core (decoding %.1f%%) and %.0f MB of memory",
           100 * figures->cpu_s * fps, 100 * figures->cpu_s * fps * figures->decoding_share,
           figures->memory_bytes / 1e6);
    if (figures->gpu_bytes > 0)
        printf(", with %.0f MB on the GPU", figures->gpu_bytes / 1e6);
    putchar('\n');
}

static bool measure_nvdec(struct bench *bench, struct bench_trial_params trial, struct error *error)
{
    struct bench_figures *figures = &bench->costs.nvdec;
    trial.nvdec = true;
    trial.threads = GPU_CAMERAS;
    if (!bench_trial_run(&trial, figures, error))
        return false;
    if (figures->on_nvdec) {
        print_figures("NVDEC", figures, bench->clip.fps);
        return true;
    }
    *figures = (struct bench_figures){0};
    puts("NVDEC     refuses this video, or has no sessions left");
    return bench->settings.decoder != DECODER_NVDEC ||
           error_set(error, ERROR_FAILED, "with decoder = nvdec such a camera would be offline");
}

static bool measure_gpu(struct bench *bench, struct bench_trial_params trial, struct error *error)
{
    bench->costs.gpu_free_bytes = (double)vision_device_free_bytes(bench->compute.device);
    bench->costs.nvdec_sessions = nvdec_budget_of(&bench->device)->max_sessions;
    if (bench->settings.decoder != DECODER_SOFTWARE && !measure_nvdec(bench, trial, error))
        return false;
    struct bench_figures figures;
    trial.nvdec = bench->costs.nvdec.on_nvdec;
    trial.threads = GPU_CAMERAS / 2;
    trial.analyses_per_frame = GPU_REPEATS;
    if (!bench_trial_run(&trial, &figures, error))
        return false;
    bench->costs.gpu_frames_per_s = figures.frames_per_s;
    printf("GPU       at least %.0f frames a second of analysis\n", figures.frames_per_s);
    return true;
}

static bool measure(struct bench *bench, struct error *error)
{
    const AVCodecParameters *format = bench->clip.file.stream->codecpar;
    struct bench_trial_params trial = {
        .clip = &bench->clip,
        .settings = &bench->settings,
        .device = bench->compute.device,
        .threads = FFMIN((int)ceil(bench->costs.cores), MAX_THREADS),
        .cameras_per_thread = 1,
        .analyses_per_frame = 1,
        .seconds = bench->seconds,
    };
    if (bench->device.backend == VISION_CUDA && !measure_gpu(bench, trial, error))
        return false;
    if (bench->settings.decoder == DECODER_NVDEC)
        return bench->device.backend == VISION_CUDA ||
               error_set(error, ERROR_INVALID, "decoder = nvdec needs the cuda back end");
    trial.cameras_per_thread =
        FFMIN(1 + THREAD_PIXELS / (format->width * format->height), MAX_THREAD_CAMERAS);
    if (!bench_trial_run(&trial, &bench->costs.software, error))
        return false;
    print_figures("Software", &bench->costs.software, bench->clip.fps);
    return true;
}

static void print_verdict(const struct bench *bench)
{
    struct bench_capacity capacity = bench_capacity_of(&bench->costs);
    printf("\nThis machine carries %d such camera%s", capacity.cameras,
           capacity.cameras == 1 ? "" : "s");
    if (capacity.on_nvdec > 0)
        printf(": %d on NVDEC and %d decoded in software", capacity.on_nvdec,
               capacity.cameras - capacity.on_nvdec);
    printf(".\nThe limit is %s.\n", capacity.limit);
}

static bool prepare(struct bench *bench, const struct arguments *arguments, struct error *error)
{
    const char *path = arguments->operand_count ? arguments->operands[0] : NULL;
    if (!argument_number(arguments, "seconds", 0.1, 600, &bench->seconds, error) ||
        !command_camera_settings(arguments, &bench->settings, error) ||
        !command_stream_open(arguments, &bench->compute, error) ||
        !bench_clip_load(&bench->clip, path, error))
        return false;
    vision_device_describe(bench->compute.device, &bench->device);
    double held_s = bench->settings.clips ? bench->settings.pre_roll_s + HELD_BEYOND_PRE_ROLL_S : 0;
    bench->costs = (struct bench_costs){.fps = bench->clip.fps,
                                        .cores = machine_cores(),
                                        .memory_bytes = machine_memory_bytes(),
                                        .held_bytes = held_s * bench->clip.bytes_per_s};
    print_setting(bench, path);
    return true;
}

static enum exit_status run(const struct arguments *arguments)
{
    vision_expect_many_streams();
    static struct bench bench = {.seconds = 2};
    struct error error;
    setlinebuf(stdout);
    bool ok = prepare(&bench, arguments, &error) && measure(&bench, &error);
    if (ok)
        print_verdict(&bench);
    bench_clip_free(&bench.clip);
    command_stream_close(&bench.compute);
    return ok ? EXIT_DONE : command_fail(&error);
}

const struct command bench_command = {
    .name = "bench",
    .operands = "[VIDEO]",
    .summary = "Measure how many cameras this machine can carry",
    .details =
        "Decodes and analyses the start of VIDEO, or a generated 1080p25 scene, on every core\n"
        "and on the first GPU. The count is for an otherwise idle machine, and leaves a fifth\n"
        "of it for the network, recording and the API.",
    .max_operands = 1,
    .options =
        (const struct command_option[]){
            CAMERA_OPTION,
            SET_OPTION,
            {.name = "seconds", .value = "N", .help = "how long each measurement lasts (2)"},
            BACKEND_OPTION,
            {0},
        },
    .run = run,
};
