#include "daemon/service/plans.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void name_source(int index, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "cam%d", index + 1);
}

static bool names_a_source(const struct launch *launch, const char *name)
{
    long number = strncmp(name, "cam", 3) == 0 ? strtol(name + 3, NULL, 10) : 0;
    if (number < 1 || number > launch->source_count)
        return false;
    char source[NAME_SIZE];
    name_source((int)number - 1, source);
    return strcmp(name, source) == 0;
}

/* Free the result with free(). */
static struct camera_settings *read_sources(const struct daemon *daemon, struct error *error)
{
    const struct launch *launch = &daemon->launch;
    struct camera_settings *sources = calloc(launch->source_count + 1, sizeof *sources);
    if (!sources)
        error_no_memory(error);
    for (int i = 0; sources && i < launch->source_count; i++) {
        char name[NAME_SIZE];
        name_source(i, name);
        sources[i] = daemon->camera_defaults;
        if (!camera_settings_set_source(&sources[i], name, launch->sources[i], error)) {
            error_set(error, error->kind, "source %d: %s", i + 1, error->message);
            free(sources);
            return NULL;
        }
    }
    return sources;
}

static bool check_names(const struct daemon *daemon, const struct config *config,
                        struct error *error)
{
    for (int i = 0; i < config->camera_count; i++) {
        const struct camera_file *file = &config->cameras[i];
        if (names_a_source(&daemon->launch, file->settings.name))
            return error_set(error, ERROR_INVALID,
                             "%s names both a source on the command line and %s; rename the file",
                             file->settings.name, file->path);
    }
    return true;
}

bool plans_check_sources(const struct daemon *daemon, const struct config *config,
                         struct error *error)
{
    struct camera_settings *sources = read_sources(daemon, error);
    bool ok = sources && check_names(daemon, config, error);
    free(sources);
    return ok;
}

static bool is_usable(const struct daemon *daemon, const char *name)
{
    return !watch_is_unsaved(daemon->watch, name) && !names_a_source(&daemon->launch, name);
}

static struct roster_entry roster_entry_of(const struct daemon *daemon, const char *name,
                                           const struct camera_settings *settings, bool unsure)
{
    struct roster_entry entry = {
        .shard = shard_of(name, settings->shard, daemon->launch.shard.count), .unsure = unsure};
    snprintf(entry.name, sizeof entry.name, "%s", name);
    /* A tag grants access, so none comes from a file that was read in part. */
    if (!unsure)
        memcpy(entry.tags, settings->tags, sizeof entry.tags);
    return entry;
}

static void report_missing_shard(struct daemon *daemon, const struct config *config)
{
    struct error problem = {0};
    int count = daemon->launch.shard.count;
    for (int i = 0; count && !problem.kind && i < config->camera_count; i++) {
        const struct camera_settings *settings = &config->cameras[i].settings;
        if (settings->shard >= count)
            error_set(&problem, ERROR_INVALID,
                      "%s: shard = %d, but the shards are 0 to %d; shard %d runs it",
                      settings->name, settings->shard, count - 1,
                      shard_of(settings->name, settings->shard, count));
    }
    daemon_set_problem(daemon, PROBLEM_SHARD, problem.message);
}

static int count_unsaved(const struct daemon *daemon)
{
    int count = 0;
    while (watch_unsaved_name(daemon->watch, count))
        count++;
    return count;
}

bool plans_update_roster(struct daemon *daemon, const struct config *config, struct error *error)
{
    const struct launch *launch = &daemon->launch;
    int unsaved = count_unsaved(daemon), count = 0;
    struct roster_entry *entries =
        calloc(launch->source_count + config->camera_count + unsaved + 1, sizeof *entries);
    if (!entries)
        return error_no_memory(error);
    char name[NAME_SIZE];
    for (int i = 0; i < launch->source_count; i++) {
        name_source(i, name);
        entries[count++] = roster_entry_of(daemon, name, &config->camera_defaults, false);
    }
    for (int i = 0; i < config->camera_count; i++) {
        const struct camera_file *file = &config->cameras[i];
        if (is_usable(daemon, file->settings.name))
            entries[count++] = roster_entry_of(daemon, file->settings.name, &file->settings,
                                               file->problems.errors > 0);
    }
    for (int i = 0; i < unsaved; i++) {
        const char *file = watch_unsaved_name(daemon->watch, i);
        if (name_check(file, NULL) && !names_a_source(launch, file))
            entries[count++] = roster_entry_of(daemon, file, &config->camera_defaults, true);
    }
    report_missing_shard(daemon, config);
    bool ok = roster_update(&daemon->roster, entries, count, error);
    free(entries);
    return ok;
}

bool plans_include(struct daemon *daemon, const struct camera_file *file)
{
    const char *name = file->settings.name;
    return roster_takes(&daemon->roster, name) && is_usable(daemon, name);
}

static int make_plans(struct daemon *daemon, const struct config *config,
                      const struct camera_settings *sources, struct camera_plan *plans)
{
    int count = 0;
    for (int i = 0; i < daemon->launch.source_count; i++)
        if (roster_takes(&daemon->roster, sources[i].name))
            plans[count++] = (struct camera_plan){sources[i].name, "", &sources[i], .problem = ""};
    for (int i = 0; i < config->camera_count; i++) {
        const struct camera_file *file = &config->cameras[i];
        if (plans_include(daemon, file))
            plans[count++] =
                (struct camera_plan){file->settings.name,
                                     file->path,
                                     file->problems.errors ? NULL : &file->settings,
                                     file->problems.first.message,
                                     .privacy = camera_settings_privacy(&file->settings),
                                     .spoils_privacy = file->problems.spoil_privacy};
    }
    const char *name;
    for (int i = 0; (name = watch_unsaved_name(daemon->watch, i)); i++)
        plans[count++] = (struct camera_plan){.name = name, .unsaved = true};
    return count;
}

/* From the plans and not the running cameras, because one that is off has a history too. */
static bool configure_store(struct daemon *daemon, const struct camera_plan *plans, int count,
                            struct error *error)
{
    struct camera_keep *keeps = calloc(count + 1, sizeof *keeps);
    if (!keeps)
        return error_no_memory(error);
    int known = 0;
    for (int i = 0; i < count; i++) {
        if (!plans[i].settings)
            continue;
        snprintf(keeps[known].camera, NAME_SIZE, "%s", plans[i].name);
        keeps[known++].keep_s = plans[i].settings->keep_s;
    }
    store_configure(daemon->store, &daemon->settings.storage, keeps, known);
    free(keeps);
    return true;
}

static bool audit_plans(struct daemon *daemon, const struct camera_plan *plans, int count,
                        struct error *error)
{
    struct camera_set planned = {0};
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        if (plans[i].settings)
            edit_log_camera(&daemon->edit_log, plans[i].settings);
        ok = camera_set_add(&planned, plans[i].name, error);
    }
    if (ok)
        edit_log_keep_cameras(&daemon->edit_log, &planned);
    free(planned.names);
    return ok;
}

bool plans_apply(struct daemon *daemon, const struct config *config, struct error *error)
{
    int unsaved = count_unsaved(daemon);
    struct camera_settings *sources = read_sources(daemon, error);
    struct camera_plan *plans =
        calloc(daemon->launch.source_count + config->camera_count + unsaved + 1, sizeof *plans);
    if (sources && !plans)
        error_no_memory(error);
    bool ok = sources && plans;
    if (ok) {
        int count = make_plans(daemon, config, sources, plans);
        ok = configure_store(daemon, plans, count, error) &&
             audit_plans(daemon, plans, count, error) &&
             supervisor_apply(daemon->supervisor, plans, count, error);
    }
    checkpointer_purge(daemon->checkpointer);
    free(plans);
    free(sources);
    return ok && check_names(daemon, config, error);
}
