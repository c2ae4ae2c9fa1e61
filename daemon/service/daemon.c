#include "daemon/service/daemon.h"

#include "base/clock.h"
#include "daemon/log.h"
#include "daemon/service/camera_service.h"
#include "daemon/service/plans.h"
#include "daemon/service/reload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const double STOP_FLUSH_S = 0.6, STOP_CHECKPOINTS_S = 0.4;

/* Each camera and each client needs descriptors, and the usual soft limit is 1,024. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool start_parts(struct daemon *daemon, struct error *error)
{
    const struct daemon_settings *settings = &daemon->settings;
    daemon->store = store_open(&settings->storage, error);
    if (!daemon->store && error->kind == ERROR_FAILED && !daemon->launch.overrides.storage)
        error_set(error, ERROR_FAILED, "%s; --storage FOLDER chooses another", error->message);
    if (!daemon->store ||
        !devices_open(&daemon->devices, settings->backend, STATUS_MAX_GPUS, error))
        return false;
    if (!(daemon->classifier = classifier_create(false, error)))
        return false;
    daemon->supervisor = supervisor_create(&daemon->devices, daemon->classifier, daemon->store,
                                           settings->storage.directory, error);
    if (!daemon->supervisor)
        return false;
    daemon->checkpointer =
        checkpointer_start(settings->storage.directory, daemon->supervisor, error);
    if (!daemon->checkpointer)
        return false;
    daemon->notifier = notifier_create(daemon->store, daemon->supervisor, &daemon->roster, error);
    if (!daemon->notifier)
        return false;
    struct server_params params = {
        .http = &settings->http,
        .token_directory = settings->storage.directory,
        .token_file = daemon->token_file,
        .cameras = camera_service_of(daemon),
        .history = store_history(daemon->store),
        .held = true, /* or it would say that the cameras do not exist */
    };
    daemon->server = server_start(&params, error);
    return daemon->server != NULL;
}

bool daemon_start(struct daemon *daemon, const struct launch *launch, struct error *error)
{
    daemon->launch = *launch;
    daemon->started_s = clock_monotonic_s();
    daemon->roster = (struct roster){.mutex = PTHREAD_MUTEX_INITIALIZER, .shard = launch->shard};
    pthread_mutex_init(&daemon->editing, NULL);
    pthread_mutex_init(&daemon->reloading, NULL);
    pthread_mutex_init(&daemon->problems_lock, NULL);
    raise_descriptor_limit();

    pthread_mutex_lock(&daemon->reloading);
    /* Watching begins before reading, so that no edit falls between the two. */
    struct error unwatched = {0};
    if (launch->config_path) {
        daemon->watch = watch_create(launch->config_path, &unwatched);
        token_file_path(launch->config_path, daemon->token_file, NULL);
    }
    struct config *config = reload_read_first(daemon, error);
    bool ok = config && start_parts(daemon, error);
    if (ok) {
        struct vision_device_info device;
        vision_device_describe(daemon->devices.list[0], &device);
        log_info("vigil " VIGIL_VERSION " listens on %s; back end %s (%s)",
                 server_url(daemon->server), devices_backend_name(&daemon->devices), device.name);
        log_info("its tokens are admin.token and viewer.token in %s",
                 daemon->settings.storage.directory);
        if (config->camera_count + launch->source_count == 0)
            log_info("there is no camera yet; each is a file %s/NAME.conf",
                     config->camera_directory);
        daemon_set_problem(daemon, PROBLEM_WATCH, unwatched.message);
        if (!daemon->settings.classifier.model[0])
            log_info("objects have no classes; docs/classes.md says how to add a model");
        daemon_tend_classifier(daemon);
        edit_log_open(&daemon->edit_log, daemon->store);
        edit_log_main(&daemon->edit_log, config);
        reload_named_tokens(daemon);
        ok = plans_apply(daemon, config, error);
        daemon->edit_log.silent = false;
    }
    if (ok) {
        notifier_configure(daemon->notifier, &daemon->settings, &config->targets);
        server_release(daemon->server);
    }
    reload_free(config);
    pthread_mutex_unlock(&daemon->reloading);
    return ok;
}

void daemon_stop(struct daemon *daemon)
{
    pthread_mutex_lock(&daemon->reloading);
    daemon->stopping = true;
    pthread_mutex_unlock(&daemon->reloading);

    if (daemon->supervisor) {
        supervisor_stop(daemon->supervisor);
        checkpointer_finish(daemon->checkpointer, clock_monotonic_s() + STOP_CHECKPOINTS_S);
        store_flush(daemon->store, clock_monotonic_s() + STOP_FLUSH_S);
    }
    server_stop(daemon->server);
    notifier_destroy(daemon->notifier);
    checkpointer_destroy(daemon->checkpointer);
    supervisor_close(daemon->supervisor);
    store_close(daemon->store);
}

void daemon_free(struct daemon *daemon)
{
    supervisor_destroy(daemon->supervisor);
    classifier_destroy(daemon->classifier);
    devices_close(&daemon->devices);
    watch_destroy(daemon->watch);
    edit_log_close(&daemon->edit_log);
    free(daemon->roster.entries);
    free(daemon->logged);
}

void daemon_tend_classifier(struct daemon *daemon)
{
    struct classifier_status status;
    classifier_configure(daemon->classifier, &daemon->settings.classifier, NULL);
    classifier_status(daemon->classifier, &status);
    if (status.problem[0] && strcmp(status.problem, daemon->classifier_problem) != 0)
        log_warning("%s", status.problem);
    memcpy(daemon->classifier_problem, status.problem, sizeof status.problem);
}

bool daemon_show_problem(struct daemon *daemon, enum daemon_problem which, const char *text)
{
    pthread_mutex_lock(&daemon->problems_lock);
    bool is_new = text[0] && strncmp(daemon->problems[which], text, STATUS_TEXT_SIZE - 1) != 0;
    snprintf(daemon->problems[which], STATUS_TEXT_SIZE, "%s", text);
    pthread_mutex_unlock(&daemon->problems_lock);
    return is_new;
}

void daemon_set_problem(struct daemon *daemon, enum daemon_problem which, const char *text)
{
    if (daemon_show_problem(daemon, which, text))
        log_warning("%s", text);
}
