/* vigil check: validates the configuration, and tries the cameras and the targets. */
#include "base/clock.h"
#include "config/load.h"
#include "config/options/options.h"
#include "daemon/classify/model.h"
#include "daemon/commands/commands.h"
#include "daemon/ingest/live_reader.h"
#include "daemon/ingest/record_source.h"
#include "daemon/log.h"
#include "daemon/notify/target/trial.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

/* A dead camera takes ten seconds, so many are tried at once. */
enum {
    PROBE_THREADS = 32
};

static const double SAMPLE_S = 1;

struct probing {
    const struct config *config;
    atomic_int next, failures;
};

static bool watch(struct live_reader *reader, struct source_status *status, struct error *error)
{
    double first_frame_s = 0;
    do {
        struct video_frame *frame = live_reader_next(reader, clock_monotonic_s() + 0.05);
        if (frame && !first_frame_s)
            first_frame_s = clock_monotonic_s();
        video_frame_free(frame);
        source_status(reader->source, status);
        if (status->error[0])
            return error_set(error, ERROR_UNAVAILABLE, "%s", status->error);
    } while (!first_frame_s || clock_monotonic_s() - first_frame_s < SAMPLE_S || status->fps <= 0);
    return true;
}

/* Connects once and decodes a little in software. The error is what the daemon would show. */
static bool probe_camera(const struct camera_settings *settings, struct source_status *out,
                         struct error *error)
{
    struct source *source = source_start(&(struct source_params){settings, .decoded = true}, error);
    if (!source)
        return false;
    struct live_reader reader;
    live_reader_init(&reader, source, (struct decoder_front_params){0});
    bool working = watch(&reader, out, error);
    decoder_front_close(&reader.front);
    source_destroy(source);
    return working;
}

static void probe_record_url(struct probing *probing, const struct camera_settings *settings)
{
    struct source_status status = {0};
    struct error error;
    struct source *source = record_source_start(settings, (struct packet_tap){0}, &error);
    for (double online_s = 0;
         source && !status.error[0] && (online_s < SAMPLE_S || status.fps <= 0);) {
        usleep(50000);
        source_status(source, &status);
        online_s += status.state == CAMERA_ONLINE ? 0.05 : 0;
    }
    if (source && !status.error[0]) {
        printf("%s: record_url: %s, %dx%d, %.1f fps\n", settings->name, status.decoding.codec,
               status.decoding.width, status.decoding.height, status.fps);
    } else {
        fprintf(stderr, "%s: record_url fails, so clips will come from url: %s\n", settings->name,
                source ? status.error : error.message);
        probing->failures++;
    }
    source_destroy(source);
}

static void probe_one(struct probing *probing, const struct camera_settings *settings)
{
    struct source_status result;
    struct error error;
    if (!settings->enabled) {
        printf("%s: disabled\n", settings->name);
    } else if (probe_camera(settings, &result, &error)) {
        printf("%s: %s, %dx%d, %.1f fps\n", settings->name, result.decoding.codec,
               result.decoding.width, result.decoding.height, result.fps);
        /* Only now, as a second wrong login would bring a camera nearer to locking the account. */
        if (settings->record_url[0])
            probe_record_url(probing, settings);
    } else {
        fprintf(stderr, "%s: %s\n", settings->name, error.message);
        probing->failures++;
    }
    fflush(stdout);
}

static void *probe_remaining(void *argument)
{
    struct probing *probing = argument;
    const struct config *config = probing->config;
    for (int i; (i = probing->next++) < config->camera_count;)
        if (config->cameras[i].problems.errors == 0)
            probe_one(probing, &config->cameras[i].settings);
    return NULL;
}

/* Returns how many cameras failed. */
static int probe_all(const struct config *config)
{
    log_set_level(LOG_LEVEL_ERROR); /* the outcomes are printed, so the log would repeat them */
    struct probing probing = {.config = config};
    pthread_t threads[PROBE_THREADS];
    int started = 0;
    while (started < PROBE_THREADS && started < config->camera_count - 1 &&
           pthread_create(&threads[started], NULL, probe_remaining, &probing) == 0)
        started++;
    probe_remaining(&probing);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return probing.failures;
}

/* Returns how many targets did not take the whole test. */
static int notify_all(const struct config *config)
{
    int tried = 0, failures = 0;
    for (int i = 0; i < config->targets.count; i++) {
        const struct target_settings *target = &config->targets.items[i];
        if (!target->url[0])
            continue;
        struct receipt receipt = trial_send(target, &config->daemon.http);
        if (receipt.outcome == OUTCOME_TAKEN && !receipt.picture_left) {
            printf("%s: sent; %s\n", target->name, receipt.text);
        } else {
            fprintf(stderr, "%s: %s\n", target->name,
                    receipt.picture_left ? PICTURE_LEFT_ADVICE : receipt.text);
            failures++;
        }
        fflush(stdout);
        tried++;
    }
    if (!tried)
        fputs("there is no target to test; add [webhook NAME] or [email NAME] with a url\n",
              stderr);
    return failures + !tried;
}

/* Returns how many errors there are. */
static int show(const struct problems *problems)
{
    fputs(problems->text ? problems->text : "", stderr);
    return problems->errors;
}

/* Returns how many errors there are. */
static int check_model(const struct classifier_settings *settings)
{
    struct model model;
    struct error error;
    if (!settings->model[0])
        return 0;
    if (!model_open(&model, settings->model, settings->provider, MODEL_LOOK_SIDE, &error)) {
        fprintf(stderr, "[classifier]: %s\n", error.message);
        return 1;
    }
    printf("the model works: %s, %dx%d, on %s\n", model.layout->name, model.shape.width,
           model.shape.height, network_provider(model.network));
    model_close(&model);
    return 0;
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static enum exit_status run(const struct arguments *arguments)
{
    if (argument_value(arguments, "options")) {
        options_write_reference(stdout);
        return EXIT_DONE;
    }
    const char *path = argument_value(arguments, "config");
    path = path ? path : CONFIG_DEFAULT_PATH;
    static struct config config;
    bool usable = config_load(path, &config);
    int errors = show(&config.problems), rules = 0;
    errors += show(&config.folder_problems);
    errors += check_model(&config.daemon.classifier);
    for (int i = 0; i < config.camera_count; i++) {
        errors += show(&config.cameras[i].problems);
        rules += config.cameras[i].settings.rule_count;
    }
    if (errors)
        fprintf(stderr, "%d mistake%s found\n", errors, plural(errors));
    else
        printf("%s is valid: %d camera%s, %d rule%s\n", path, config.camera_count,
               plural(config.camera_count), rules, plural(rules));
    fflush(stdout);
    /* With a broken default password, a probe could lock the cameras' accounts. */
    int failures = usable && argument_value(arguments, "probe") ? probe_all(&config) : 0;
    if (usable && argument_value(arguments, "notify"))
        failures += notify_all(&config);
    config_free(&config);
    return errors ? EXIT_USAGE : failures ? EXIT_FAILED : EXIT_DONE;
}

const struct command check_command = {
    .name = "check",
    .operands = "",
    .summary = "Check the configuration and list its mistakes",
    .details = "Exit status: 0 all is well, 1 a probe or a test failed, 2 a file has a mistake.",
    .options =
        (const struct command_option[]){
            {"config", "FILE", .help = "the main file (" CONFIG_DEFAULT_PATH ")"},
            {"probe", .help = "also connect to each camera, and say what it sends"},
            {"notify", .help = "also send a test to each target, and say what it answers"},
            {"options", .help = "list every option with its values and its default"},
            {0},
        },
    .run = run,
};
