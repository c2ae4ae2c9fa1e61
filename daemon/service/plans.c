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

bool plans_include(const struct daemon *daemon, const struct camera_file *file)
{
    const char *name = file->settings.name;
    return shard_takes(daemon->launch.shard, name) && !watch_is_unsaved(daemon->watch, name) &&
           !names_a_source(&daemon->launch, name);
}

static int make_plans(const struct daemon *daemon, const struct config *config,
                      const struct camera_settings *sources, struct camera_plan *plans)
{
    int count = 0;
    for (int i = 0; i < daemon->launch.source_count; i++)
        if (shard_takes(daemon->launch.shard, sources[i].name))
            plans[count++] = (struct camera_plan){sources[i].name, "", &sources[i], "", false};
    for (int i = 0; i < config->camera_count; i++) {
        const struct camera_file *file = &config->cameras[i];
        if (plans_include(daemon, file))
            plans[count++] = (struct camera_plan){file->settings.name, file->path,
                                                  file->problems.errors ? NULL : &file->settings,
                                                  file->problems.first.message, false};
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

bool plans_apply(struct daemon *daemon, const struct config *config, struct error *error)
{
    int unsaved = 0;
    while (watch_unsaved_name(daemon->watch, unsaved))
        unsaved++;
    struct camera_settings *sources = read_sources(daemon, error);
    struct camera_plan *plans =
        calloc(daemon->launch.source_count + config->camera_count + unsaved + 1, sizeof *plans);
    if (sources && !plans)
        error_no_memory(error);
    bool ok = sources && plans;
    if (ok) {
        int count = make_plans(daemon, config, sources, plans);
        ok = configure_store(daemon, plans, count, error) &&
             supervisor_apply(daemon->supervisor, plans, count, error);
    }
    free(plans);
    free(sources);
    return ok && check_names(daemon, config, error);
}
