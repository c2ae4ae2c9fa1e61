/* vigil run: starts the daemon, attends to signals and edits, and stops it. */
#include "base/clock.h"
#include "daemon/allocator.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/shared_options.h"
#include "daemon/log.h"
#include "daemon/notify/systemd.h"
#include "daemon/service/reload.h"
#include "daemon/service/signals.h"
#include "daemon/vision_error.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

static const double RETRY_INTERVAL_S = 5, LOAD_PERIOD_S = 4.5;

static bool read_launch(const struct arguments *arguments, struct launch *out, struct error *error)
{
    *out = (struct launch){
        .config_path = argument_value(arguments, "config"),
        .overrides = {.listen = argument_value(arguments, "listen"),
                      .storage = argument_value(arguments, "storage"),
                      .backend = argument_value(arguments, "backend"),
                      .allow_plain_http = argument_value(arguments, "allow-plain-http") != NULL},
        .source_count = arguments->operand_count,
        .sources = arguments->operands,
    };
    const char *shard = argument_value(arguments, "shard");
    if (shard && !shard_parse(shard, &out->shard, error))
        return false;
    bool has_default = access(CONFIG_DEFAULT_PATH, F_OK) == 0;
    if (!out->config_path && out->source_count == 0 && !has_default && errno == ENOENT)
        return error_set(error, ERROR_INVALID,
                         "there is no " CONFIG_DEFAULT_PATH "; give --config FILE, or a camera's "
                         "URL or a video file to watch");
    if (!out->config_path && (out->source_count == 0 || has_default))
        out->config_path = CONFIG_DEFAULT_PATH;
    return arguments_conceal_urls(arguments, error);
}

static void check_health(struct daemon *daemon)
{
    char camera[NAME_SIZE];
    double progress_s = supervisor_oldest_progress_s(daemon->supervisor, camera);
    if (health_update(&daemon->health, camera, progress_s, clock_monotonic_s()))
        systemd_feed_watchdog();
}

/* Returns false when the GPU was lost. */
static bool serve(struct daemon *daemon, int signals)
{
    struct systemd_report report = {0};
    double report_due_s = 0, retry_due_s = clock_monotonic_s() + RETRY_INTERVAL_S;
    while (!vision_device_lost()) {
        bool hung_up = signals_take_reload();
        if (signals_stop_requested())
            return true;
        double now_s = clock_monotonic_s();
        if (hung_up) {
            systemd_reloading();
            reload(daemon, RELOAD_ASKED, NULL);
            systemd_ready();
        }
        bool retrying = now_s >= retry_due_s;
        double edits_due_s = reload_attend(daemon, retrying);
        if (retrying) {
            supervisor_retry(daemon->supervisor, false);
            retry_due_s = now_s + RETRY_INTERVAL_S;
        }
        if (now_s >= daemon->load.cpu.read_s + LOAD_PERIOD_S)
            daemon_set_problem(daemon, PROBLEM_OVERLOAD,
                               load_meter_update(&daemon->load, daemon->supervisor));
        if (now_s >= report_due_s) {
            check_health(daemon);
            systemd_report(&report, daemon->supervisor, server_url(daemon->server));
            allocator_tidy();
            report_due_s = now_s + systemd_report_interval_s();
        }

        struct pollfd waits[] = {{signals, POLLIN, 0},
                                 {watch_descriptor(daemon->watch), POLLIN, 0}};
        double due_s = fmin(report_due_s, edits_due_s);
        poll(waits, 2, (int)ceil(1000 * fmax(0, due_s - clock_monotonic_s())));
    }
    log_error("the GPU no longer works for this process; stopping, to be started again");
    signals_request_failure();
    return false;
}

static enum exit_status run(const struct arguments *arguments)
{
    vision_expect_many_streams();
    static struct daemon daemon;
    struct launch launch;
    struct error error;
    int signals;
    if (!read_launch(arguments, &launch, &error) || (signals = signals_start(&error)) < 0)
        return command_fail(&error);

    enum exit_status status;
    if (daemon_start(&daemon, &launch, &error)) {
        systemd_ready();
        status = serve(&daemon, signals) ? EXIT_DONE : EXIT_FAILED;
        log_info("stopping");
        systemd_stopping();
    } else {
        status = command_fail(&error);
    }
    daemon_stop(&daemon);
    /* Closing decoders one by one takes seconds; the driver frees a whole process much sooner. */
    if (daemon.devices.backend == VISION_CUDA)
        _exit(status);
    daemon_free(&daemon);
    return status;
}

const struct command run_command = {
    .name = "run",
    .operands = "[SOURCE]...",
    .summary = "Watch the cameras and serve the API",
    .details =
        "Each SOURCE, a camera's URL or a video file, becomes a camera named cam1, cam2, ...\n"
        "Edits to the files apply by themselves; SIGHUP reads them again, and SIGTERM stops.",
    .max_operands = CONFIG_MAX_CAMERAS,
    .options =
        (const struct command_option[]){
            {.name = "config", .value = "FILE", .help = "the main file (" CONFIG_DEFAULT_PATH ")"},
            {.name = "listen", .value = "ADDRESS:PORT", .help = "override [http] listen"},
            {.name = "allow-plain-http", .help = "serve beyond loopback without TLS"},
            {.name = "storage", .value = "FOLDER", .help = "override [storage] directory"},
            {.name = "shard", .value = "I/N", .help = "run share I of N of the cameras; I from 0"},
            BACKEND_OPTION,
            {0},
        },
    .run = run,
};
