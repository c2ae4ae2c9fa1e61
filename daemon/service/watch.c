#include "daemon/service/watch.h"

#include "api/http/token_file.h"
#include "base/clock.h"
#include "config/load.h"

#include <dirent.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

/* One save is several events. Edits that never pause are applied all the same. */
static const double QUIET_S = 0.1, LONGEST_WAIT_S = 0.6;
/* A file that vanishes is often about to be put back. One that stays open may never be closed. */
static const double LONGEST_ABSENCE_S = 0.6, LONGEST_PAUSE_IN_WRITING_S = 10;
/* A watch stays with the file that it found, and no event says that its path leads elsewhere. */
static const double RENEWAL_INTERVAL_S = 0.5;

enum {
    CHANGES = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE |
              IN_DELETE_SELF | IN_MOVE_SELF,
    MAX_FILES = CONFIG_MAX_CAMERAS + 2,
};

struct unsaved {
    char name[NAME_SIZE];
    enum {
        WRITING,
        ABSENT,
        SAVED
    } state;
    double until_s;
};

/* A file with a watch of its own, because it may be a link to another folder. */
struct target {
    char name[NAME_SIZE];
    int watch;
};

struct watch {
    int descriptor;
    int top, cameras; /* the watches on the two folders */
    char config_path[CONFIG_PATH_SIZE], folder[CONFIG_PATH_SIZE];
    const char *config_name;
    double first_change_s, last_change_s; /* infinite when nothing is pending */
    double renewal_due_s;
    int target_count, unsaved_count;
    struct target targets[MAX_FILES];
    struct unsaved unsaved[MAX_FILES];
};

/* Returns whether the path leads to another file than it did. */
static bool renew(const struct watch *watch, const char *path, int *number)
{
    int before = *number;
    *number = inotify_add_watch(watch->descriptor, path, CHANGES);
    return *number != before;
}

static bool renew_target(struct watch *watch, const char *path, const char *name)
{
    struct target *target = &watch->targets[watch->target_count++];
    snprintf(target->name, sizeof target->name, "%s", name);
    return renew(watch, path, &target->watch);
}

static bool renew_all(struct watch *watch)
{
    watch->renewal_due_s = clock_monotonic_s() + RENEWAL_INTERVAL_S;
    watch->target_count = 0;
    char path[PATH_MAX], name[NAME_SIZE];
    snprintf(path, sizeof path, "%s/" WATCH_FOLDER, watch->folder);
    bool moved = renew_target(watch, watch->config_path, WATCH_MAIN_FILE);
    moved |= renew(watch, path, &watch->cameras);
    moved |= renew(watch, watch->folder, &watch->top);
    DIR *cameras = opendir(path);
    if (!cameras)
        return moved;
    for (struct dirent *entry; watch->target_count < MAX_FILES && (entry = readdir(cameras));) {
        if (entry->d_type == DT_REG || !config_camera_name(entry->d_name, name))
            continue;
        snprintf(path, sizeof path, "%s/" WATCH_FOLDER "/%s", watch->folder, entry->d_name);
        moved |= renew_target(watch, path, name);
    }
    closedir(cameras);
    return moved;
}

struct watch *watch_create(const char *config_path, struct error *error)
{
    struct watch *watch = calloc(1, sizeof *watch);
    if (!watch) {
        error_no_memory(error);
        return NULL;
    }
    snprintf(watch->config_path, sizeof watch->config_path, "%s", config_path);
    snprintf(watch->folder, sizeof watch->folder, "%s", dirname(watch->config_path));
    snprintf(watch->config_path, sizeof watch->config_path, "%s", config_path);
    const char *slash = strrchr(watch->config_path, '/');
    watch->config_name = slash ? slash + 1 : watch->config_path;
    watch->first_change_s = watch->last_change_s = INFINITY;

    watch->descriptor = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (watch->descriptor >= 0 && renew(watch, watch->folder, &watch->top) && watch->top >= 0) {
        renew_all(watch);
        return watch;
    }
    error_set(error, ERROR_FAILED, "edits need a reload, because %s cannot be watched: %m",
              watch->folder);
    watch_destroy(watch);
    return NULL;
}

void watch_destroy(struct watch *watch)
{
    if (watch && watch->descriptor >= 0)
        close(watch->descriptor);
    free(watch);
}

int watch_descriptor(const struct watch *watch)
{
    return watch ? watch->descriptor : -1;
}

static void note_change(struct watch *watch)
{
    watch->last_change_s = clock_monotonic_s();
    watch->first_change_s = fmin(watch->first_change_s, watch->last_change_s);
}

/* unsaved_count when it is not there. */
static int find_unsaved(const struct watch *watch, const char *name)
{
    int i = 0;
    while (i < watch->unsaved_count && strcmp(watch->unsaved[i].name, name) != 0)
        i++;
    return i;
}

static void note_progress(struct watch *watch, const char *name, uint32_t mask)
{
    int i = find_unsaved(watch, name);
    if (mask & (IN_MODIFY | IN_DELETE | IN_MOVED_FROM) && i < MAX_FILES) {
        watch->unsaved_count += i == watch->unsaved_count;
        struct unsaved *file = &watch->unsaved[i];
        snprintf(file->name, sizeof file->name, "%s", name);
        file->state = mask & IN_MODIFY ? WRITING : ABSENT;
        file->until_s = watch->last_change_s +
                        (file->state == WRITING ? LONGEST_PAUSE_IN_WRITING_S : LONGEST_ABSENCE_S);
    } else if (mask & (IN_CLOSE_WRITE | IN_MOVED_TO) && i < watch->unsaved_count) {
        watch->unsaved[i].state = SAVED;
    }
}

static void take_event(struct watch *watch, const struct inotify_event *event)
{
    char name[NAME_SIZE];
    if (event->len && event->wd == watch->top) {
        /* Logs and state may live beside vigil.conf. Kubernetes swaps the link ..data. */
        bool is_main = strcmp(event->name, watch->config_name) == 0;
        bool is_folder = strcmp(event->name, WATCH_FOLDER) == 0;
        if (!is_main && !is_folder && strcmp(event->name, TOKEN_FILE_NAME) != 0 &&
            strcmp(event->name, "..data") != 0)
            return;
        note_change(watch);
        if (is_main || is_folder)
            note_progress(watch, is_main ? WATCH_MAIN_FILE : WATCH_FOLDER, event->mask);
        return;
    }
    note_change(watch);
    if (event->len && event->wd == watch->cameras && config_camera_name(event->name, name))
        note_progress(watch, name, event->mask);
    for (int i = 0; !event->len && i < watch->target_count; i++)
        if (watch->targets[i].watch == event->wd)
            note_progress(watch, watch->targets[i].name, event->mask);
}

void watch_catch_up(struct watch *watch)
{
    alignas(struct inotify_event) char buffer[8192];
    for (ssize_t size; watch && (size = read(watch->descriptor, buffer, sizeof buffer)) > 0;) {
        const struct inotify_event *event;
        for (ssize_t at = 0; at < size; at += (ssize_t)(sizeof *event + event->len)) {
            event = (const struct inotify_event *)(buffer + at);
            take_event(watch, event);
        }
    }
}

static double reading_due_s(const struct watch *watch)
{
    double due_s = fmin(watch->last_change_s + QUIET_S, watch->first_change_s + LONGEST_WAIT_S);
    for (int i = 0; i < watch->unsaved_count; i++)
        due_s = fmin(due_s, watch->unsaved[i].until_s);
    return due_s;
}

double watch_due_s(const struct watch *watch)
{
    return watch ? fmin(reading_due_s(watch), watch->renewal_due_s) : INFINITY;
}

bool watch_has_changes(struct watch *watch)
{
    watch_catch_up(watch);
    return watch && isfinite(watch->last_change_s);
}

bool watch_wants_reading(struct watch *watch)
{
    if (!watch)
        return false;
    watch_catch_up(watch);
    if (clock_monotonic_s() >= watch->renewal_due_s && renew_all(watch))
        note_change(watch);
    return clock_monotonic_s() >= reading_due_s(watch);
}

void watch_begin_reading(struct watch *watch, bool patient)
{
    if (!watch)
        return;
    watch_catch_up(watch);
    renew_all(watch);
    watch->first_change_s = watch->last_change_s = INFINITY;
    double now_s = clock_monotonic_s();
    for (int i = watch->unsaved_count; i-- > 0;) {
        struct unsaved *file = &watch->unsaved[i];
        if (file->state == SAVED || now_s >= file->until_s || (file->state == ABSENT && !patient))
            *file = watch->unsaved[--watch->unsaved_count];
    }
}

bool watch_is_unsaved(const struct watch *watch, const char *name)
{
    return watch && find_unsaved(watch, name) < watch->unsaved_count;
}

const char *watch_unsaved_name(const struct watch *watch, int index)
{
    return watch && index < watch->unsaved_count ? watch->unsaved[index].name : NULL;
}
