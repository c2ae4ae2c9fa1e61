#include "config/load.h"

#include "base/file.h"
#include "config/files/document.h"
#include "config/filter_warnings.h"
#include "config/values/lists.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_STRAY_FILES = 4 * CONFIG_MAX_CAMERAS /* a subfolder may be a link to a huge tree */
};

/* A lack of memory or descriptors keeps its error kind, so that the caller tries again. */
static bool unreadable(struct problems *problems, const char *path, const struct error *error)
{
    problems_error(problems, path, 0, "%s", error->message);
    if (problems->errors == 1 && error->kind == ERROR_UNAVAILABLE)
        problems->first.kind = error->kind;
    return false;
}

/* `empty` may be NULL. */
static bool read_file(const struct document *document, bool *empty)
{
    struct error error;
    char *text = file_read(document->path, &error);
    if (!text)
        return unreadable(document->problems, document->path, &error);
    if (empty)
        *empty = !text[0];
    bool read = document_read(document, text);
    free(text);
    return read;
}

bool config_read_camera(const char *path, struct camera_settings *settings,
                        struct problems *problems)
{
    return read_file(
        &(struct document){DOCUMENT_SOURCELESS, path, .camera = settings, .problems = problems},
        NULL);
}

/* Those of editors and of Kubernetes. */
static bool is_hidden(const char *name)
{
    return strchr(".#~", name[0]) != NULL;
}

bool config_camera_name(const char *file_name, char name[NAME_SIZE])
{
    const char *suffix = strrchr(file_name, '.');
    return !is_hidden(file_name) && suffix && strcasecmp(suffix, ".conf") == 0 &&
           span_copy((struct span){file_name, suffix}, name, NAME_SIZE) && name_check(name, NULL);
}

static int is_visible(const struct dirent *entry)
{
    return !is_hidden(entry->d_name);
}

static bool matches(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* By its name, or else by its text, as another file may as well hold a password. */
static bool is_meant_as_camera(const char *path, const char *name)
{
    if (matches(name, "*.@(conf|conf.txt|config|cnf|ini|cfg)*( )"))
        return true;
    if (matches(name, "@(*~|*.conf[._-]*|*.@(bak|old|orig|save|tmp|off|disabled|example|md))"))
        return false;
    char *text = file_read(path, NULL);
    bool found = false;
    for (struct ini_line line = ini_start(text ? text : ""); !found && ini_next(&line);)
        found = line.kind == INI_HEADER && span_is(line.word, "camera");
    free(text);
    return found;
}

/* Nobody should believe in a camera that is not watched. */
static void report_unread(struct problems *problems, char *path)
{
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_XDEV, NULL);
    struct error rule;
    name_check("", &rule);
    int files = 0;
    for (FTSENT *file; tree && files++ < MAX_STRAY_FILES && (file = fts_read(tree));) {
        if (is_hidden(file->fts_name))
            fts_set(tree, file, FTS_SKIP);
        else if (file->fts_info != FTS_F || !is_meant_as_camera(file->fts_path, file->fts_name))
            continue;
        else if (file->fts_level == FTS_ROOTLEVEL)
            problems_error(problems, path, 0,
                           "this file is not read; a camera's file is NAME.conf, and %s",
                           rule.message);
        else
            problems_error(problems, file->fts_path, 0,
                           "this file is not read, as it is in a subfolder; move it into "
                           "cameras.d, or set it aside by starting the folder's name with a dot");
    }
    if (tree)
        fts_close(tree);
}

static int by_camera_name(const struct dirent **first, const struct dirent **second)
{
    const char *a = (*first)->d_name, *b = (*second)->d_name;
    while (*a && *a == *b) {
        a++;
        b++;
    }
    /* The dot ends the name, so "gate" comes before "gate-2". */
    return (*a == '.' ? 0 : (unsigned char)*a) - (*b == '.' ? 0 : (unsigned char)*b);
}

static void add_camera(struct config *config, const char *file_name)
{
    struct camera_file *camera = &config->cameras[config->camera_count];
    char name[NAME_SIZE];
    if ((size_t)snprintf(camera->path, sizeof camera->path, "%s/%s", config->camera_directory,
                         file_name) >= sizeof camera->path) {
        problems_error(&config->folder_problems, camera->path, 0, "the path is too long");
        return;
    }
    if (!config_camera_name(file_name, name)) {
        report_unread(&config->folder_problems, camera->path);
        return;
    }
    if (config->camera_count > 0 && strcmp(camera[-1].settings.name, name) == 0) {
        problems_error(&camera[-1].problems, camera->path, 0, "%s names the same camera; keep one",
                       camera[-1].path);
        return;
    }
    config->camera_count++;
    /* Defaults have no rules. Leaving the array untouched keeps most of its pages unmapped. */
    memcpy(&camera->settings, &config->camera_defaults, offsetof(struct camera_settings, rules));
    memcpy(camera->settings.name, name, sizeof name);
    read_file(&(struct document){DOCUMENT_CAMERA, camera->path, .camera = &camera->settings,
                                 .problems = &camera->problems},
              NULL);
}

bool config_has_camera(const struct config *config, const char *list)
{
    for (int i = 0; i < config->camera_count; i++)
        if (cameras_match(list, config->cameras[i].settings.name, config->cameras[i].settings.tags))
            return true;
    return false;
}

bool config_load_cameras(struct config *config)
{
    const char *directory = config->camera_directory;
    struct problems *problems = &config->folder_problems;
    struct dirent **entries;
    int count = scandir(directory, &entries, is_visible, by_camera_name);
    if (count < 0 && errno != ENOENT)
        return problems_error(problems, directory, 0, "cannot list the folder: %m");
    if (count < 0 && lstat(directory, &(struct stat){0}) == 0)
        problems_error(problems, directory, 0, "this link leads nowhere, so no camera is read");
    if (count < 0)
        return true;
    config->has_folder = true;
    int cameras = 0;
    char name[NAME_SIZE];
    for (int i = 0; i < count; i++)
        cameras += config_camera_name(entries[i]->d_name, name);
    if (cameras > CONFIG_MAX_CAMERAS)
        problems_error(problems, directory, 0, "there are %d cameras; the limit is %d", cameras,
                       CONFIG_MAX_CAMERAS);
    else if (!(config->cameras = calloc(cameras + 1, sizeof *config->cameras)))
        unreadable(problems, directory, &(struct error){ERROR_UNAVAILABLE, "out of memory"});
    for (int i = 0; i < count; i++) {
        if (config->cameras)
            add_camera(config, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    for (int i = 0; config->camera_count && i < config->targets.count; i++)
        filter_warnings_add(config, &config->targets.items[i]);
    return config->cameras != NULL;
}

bool config_load_main(const char *path, const struct daemon_overrides *overrides,
                      struct config *out)
{
    memset(out, 0, sizeof *out);
    out->path = path;
    daemon_settings_init(&out->daemon);
    camera_settings_init(&out->camera_defaults);
    struct document document = {DOCUMENT_DAEMON,       path ? path : "", &out->daemon,
                                &out->camera_defaults, &out->problems,   overrides,
                                &out->targets};
    if (!path)
        return document_read(&document, "");
    struct error error;
    if (!path_resolve("cameras.d", path, out->camera_directory, sizeof out->camera_directory,
                      &error))
        return problems_error(&out->problems, path, 0, "%s", error.message);
    return read_file(&document, &out->empty);
}

bool config_load(const char *path, struct config *out)
{
    bool good = config_load_main(path, NULL, out);
    return config_load_cameras(out) && good;
}

void config_free(struct config *config)
{
    for (int i = 0; i < config->camera_count; i++)
        problems_clear(&config->cameras[i].problems);
    problems_clear(&config->problems);
    problems_clear(&config->folder_problems);
    free(config->cameras);
    free(config->targets.items);
    config->targets = (struct target_list){0};
    config->cameras = NULL;
    config->camera_count = 0;
}
