/* vigil check: validates the configuration, and tries the cameras and the targets. */
#include "api/http/token_file.h"
#include "base/parallel.h"
#include "config/load.h"
#include "config/options/options.h"
#include "daemon/classify/model.h"
#include "daemon/commands/commands.h"
#include "daemon/ingest/probe.h"
#include "daemon/log.h"
#include "daemon/notify/target/trial.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct probing {
    const struct config *config;
    atomic_int failures;
};

static bool probe_and_print(struct probing *probing, const struct camera_settings *settings,
                            bool record_url)
{
    struct probe_result result;
    struct error error;
    char text[PROBE_TEXT_SIZE];
    bool works =
        probe_stream(&(struct probe_params){settings, .record_url = record_url}, &result, &error);
    if (works)
        printf("%s: %s%s\n", settings->name, record_url ? "record_url: " : "",
               probe_describe(&result, text));
    else
        fprintf(stderr, "%s: %s%s\n", settings->name,
                record_url ? "record_url fails, so clips will come from url: " : "", error.message);
    probing->failures += !works;
    return works;
}

static void probe_camera(void *context, int index)
{
    struct probing *probing = context;
    const struct camera_file *camera = &probing->config->cameras[index];
    const struct camera_settings *settings = &camera->settings;
    if (camera->problems.errors)
        return;
    /* In turn, as a second wrong login would bring a camera nearer to locking the account. */
    if (!settings->enabled)
        printf("%s: disabled\n", settings->name);
    else if (probe_and_print(probing, settings, false) && settings->record_url[0])
        probe_and_print(probing, settings, true);
    fflush(stdout);
}

/* Returns how many streams failed. */
static int probe_all(const struct config *config)
{
    log_set_level(LOG_LEVEL_ERROR); /* the outcomes are printed, so the log would repeat them */
    struct probing probing = {.config = config};
    parallel_for(config->camera_count, probe_camera, &probing);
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

/* Returns how many mistakes it found. */
static int check_tokens(const char *config_path)
{
    char path[CONFIG_PATH_SIZE];
    struct token_list tokens = {0};
    struct error error;
    bool good =
        token_file_path(config_path, path, &error) && token_file_read(path, &tokens, &error);
    if (!good)
        fprintf(stderr, "%s\n", error.message);
    free(tokens.items);
    return !good;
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
    errors += usable ? check_tokens(path) : 0;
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
