#include "daemon/service/reload.h"

#include "base/text.h"
#include "daemon/log.h"
#include "daemon/service/plans.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void log_line(const char *line, int length)
{
    const char *label = ": " PROBLEMS_WARNING_LABEL;
    const char *place_end = memmem(line, length, label, strlen(label));
    if (!place_end) {
        log_error("%.*s", length, line);
        return;
    }
    const char *message = place_end + strlen(label);
    log_warning("%.*s: %.*s", (int)(place_end - line), line, (int)(line + length - message),
                message);
}

static void log_new_lines(const struct problems *problems, const char *logged, AVBPrint *all)
{
    if (!problems->text)
        return;
    av_bprintf(all, "%s", problems->text);
    for (const char *line = problems->text, *end; (end = strchr(line, '\n')); line = end + 1)
        if (!logged || !memmem(logged, strlen(logged), line, end + 1 - line))
            log_line(line, (int)(end - line));
}

/* Logs each mistake and warning that the last reading did not have. */
static void log_problems(struct daemon *daemon, const struct config *config)
{
    AVBPrint all;
    av_bprint_init(&all, 0, AV_BPRINT_SIZE_UNLIMITED);
    log_new_lines(&config->problems, daemon->logged, &all);
    log_new_lines(&config->folder_problems, daemon->logged, &all);
    for (int i = 0; i < config->camera_count; i++)
        if (plans_include(daemon, &config->cameras[i]))
            log_new_lines(&config->cameras[i].problems, daemon->logged, &all);
    free(daemon->logged);
    daemon->logged = text_finish(&all, NULL);
}

/* The file's first mistake is enough, as the log has them all. */
static bool check_problems(const struct problems *problems, struct error *error)
{
    return problems->errors == 0 ||
           error_set(error, problems->first.kind, "%s", problems->first.message);
}

static bool check_camera_files(struct daemon *daemon, const struct config *config,
                               struct error *error)
{
    for (int i = 0; i < config->camera_count; i++)
        if (plans_include(daemon, &config->cameras[i]) &&
            !check_problems(&config->cameras[i].problems, error))
            return false;
    return true;
}

static void accept_main_file(struct daemon *daemon, const struct config *config)
{
    static const enum log_level levels[] = {
        [VERBOSITY_ERROR] = LOG_LEVEL_ERROR,
        [VERBOSITY_WARNING] = LOG_LEVEL_WARNING,
        [VERBOSITY_INFO] = LOG_LEVEL_INFO,
        [VERBOSITY_DEBUG] = LOG_LEVEL_DEBUG,
    };
    log_set_level(levels[config->daemon.log_level]);
    daemon->camera_defaults = config->camera_defaults;
    daemon->main_has_text = !config->empty;
}

struct config *reload_read_first(struct daemon *daemon, struct error *error)
{
    struct config *config = malloc(sizeof *config);
    if (!config) {
        error_no_memory(error);
        return NULL;
    }
    bool good = config_load_main(daemon->launch.config_path, &daemon->launch.overrides, config);
    good = config_load_cameras(config) && good;
    if (!plans_update_roster(daemon, config, error)) {
        reload_free(config);
        return NULL;
    }
    log_problems(daemon, config);
    if (good) {
        accept_main_file(daemon, config);
        daemon->settings = config->daemon;
        daemon->has_mistakes = !check_camera_files(daemon, config, NULL);
        daemon_show_problem(daemon, PROBLEM_FOLDER, config->folder_problems.first.message);
    } else {
        const struct problems *problems =
            config->problems.errors ? &config->problems : &config->folder_problems;
        error_set(error, problems->first.kind, "cannot start with these settings");
    }
    if (good && plans_check_sources(daemon, config, error))
        return config;
    reload_free(config);
    return NULL;
}

void reload_free(struct config *config)
{
    if (config)
        config_free(config);
    free(config);
}

static void apply_daemon_settings(struct daemon *daemon, const struct config *config)
{
    const struct daemon_settings *wanted = &config->daemon;
    struct daemon_settings *settings = &daemon->settings;
    settings->log_level = wanted->log_level;
    settings->location = wanted->location;
    /* Limits that are meant for another folder must not delete from this one. They reach the
     * store in plans_apply(), together with the cameras' own. */
    if (strcmp(settings->storage.directory, wanted->storage.directory) == 0)
        settings->storage = wanted->storage;
    settings->classifier = wanted->classifier;
    daemon_tend_classifier(daemon);
    settings->mqtt = wanted->mqtt;
    memcpy(settings->http.public_url, wanted->http.public_url, sizeof settings->http.public_url);
    notifier_configure(daemon->notifier, settings, &config->targets);

    daemon_set_problem(daemon, PROBLEM_NEEDS_RESTART,
                       daemon_settings_equal(settings, wanted)
                           ? ""
                           : "a change to [http], the storage directory or the back end waits for "
                             "a restart");
}

/* Leaves the defaults that are in force in `config`. Returns whether the file was applied. */
static bool reload_main_file(struct daemon *daemon, struct config *config)
{
    const char *path = daemon->launch.config_path;
    bool good = config_load_main(path, &daemon->launch.overrides, config);
    /* A failed save leaves this, and the default limits would delete stored events. */
    if (config->empty && daemon->main_has_text)
        good = problems_error(&config->problems, path, 0,
                              "the file is empty; if that is meant, put a comment in it");
    watch_catch_up(daemon->watch);
    if (watch_is_unsaved(daemon->watch, WATCH_MAIN_FILE)) {
        good = false;
        problems_clear(&config->problems);
    } else {
        struct error problem = config->problems.first;
        if (!good)
            error_set(&problem, problem.kind, "the last good settings stay in force: %s",
                      problem.message);
        daemon_show_problem(daemon, PROBLEM_CONFIG, problem.message);
    }
    if (good) {
        accept_main_file(daemon, config);
        apply_daemon_settings(daemon, config);
        edit_log_main(&daemon->edit_log, config);
    }
    config->camera_defaults = daemon->camera_defaults;
    return good;
}

static bool reload_files(struct daemon *daemon, struct config *config, struct error *error)
{
    bool main_applied = reload_main_file(daemon, config);
    /* With vigil.conf gone as well, the whole folder is being replaced or has lost its mount. */
    bool listed = config_load_cameras(config) && (config->has_folder || main_applied);
    watch_catch_up(daemon->watch);
    struct error cause = {0};
    bool usable = listed && !watch_is_unsaved(daemon->watch, WATCH_FOLDER) &&
                  plans_update_roster(daemon, config, &cause);
    log_problems(daemon, config);
    daemon_show_problem(daemon, PROBLEM_FOLDER, config->folder_problems.first.message);

    if (usable)
        plans_apply(daemon, config, &cause);
    daemon_set_problem(daemon, PROBLEM_CAMERAS, cause.message);
    return check_problems(&config->problems, error) &&
           check_problems(&config->folder_problems, error) &&
           (cause.kind == ERROR_NONE || error_set(error, cause.kind, "%s", cause.message)) &&
           check_camera_files(daemon, config, error);
}

void reload_named_tokens(struct daemon *daemon)
{
    struct token_list tokens;
    struct error problem = {0};
    if (token_file_read(daemon->token_file, &tokens, &problem))
        edit_log_tokens(&daemon->edit_log, &tokens);
    else
        error_prefix(&problem, "no named token works");
    daemon_set_problem(daemon, PROBLEM_NAMED_TOKENS, problem.message);
    free(tokens.items);
}

static bool reload_locked(struct daemon *daemon, enum reload_reason reason, struct error *error)
{
    struct error tokens = {0};
    server_reload_tokens(daemon->server, &tokens);
    daemon_set_problem(daemon, PROBLEM_TOKENS, tokens.message);

    watch_begin_reading(daemon->watch, reason == RELOAD_EDITED);
    reload_named_tokens(daemon);
    struct config *config = malloc(sizeof *config);
    daemon->has_mistakes = !config;
    if (!config) {
        daemon_set_problem(daemon, PROBLEM_CAMERAS, "edits wait to be read: out of memory");
        return error_no_memory(error);
    }
    daemon->has_mistakes = !reload_files(daemon, config, error);
    reload_free(config);
    if (reason == RELOAD_ASKED)
        supervisor_retry(daemon->supervisor, true);

    const char *unsaved = watch_unsaved_name(daemon->watch, 0);
    return !daemon->has_mistakes &&
           (!unsaved ||
            error_set(error, ERROR_CONFLICT,
                      "'%s' is still being saved; every other file was applied", unsaved));
}

bool reload(struct daemon *daemon, enum reload_reason reason, struct error *error)
{
    pthread_mutex_lock(&daemon->reloading);
    bool ok = daemon->stopping ? error_set(error, ERROR_UNAVAILABLE, "the daemon is stopping")
                               : reload_locked(daemon, reason, error);
    pthread_mutex_unlock(&daemon->reloading);
    return ok;
}

void reload_catch_up(struct daemon *daemon)
{
    pthread_mutex_lock(&daemon->reloading);
    if (!daemon->stopping && (watch_has_changes(daemon->watch) || daemon->has_mistakes))
        reload_locked(daemon, RELOAD_EDITED, NULL);
    pthread_mutex_unlock(&daemon->reloading);
}

double reload_attend(struct daemon *daemon, bool retry)
{
    pthread_mutex_lock(&daemon->reloading);
    if (watch_wants_reading(daemon->watch) || (retry && daemon->has_mistakes))
        reload_locked(daemon, RELOAD_EDITED, NULL);
    if (retry)
        daemon_tend_classifier(daemon);
    double due_s = watch_due_s(daemon->watch);
    pthread_mutex_unlock(&daemon->reloading);
    return due_s;
}
