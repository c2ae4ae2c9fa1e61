#include "daemon/setup/camera_folder.h"

#include "base/file.h"
#include "config/files/document.h"

#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The files hold passwords, so they are for the folder's owner and the service alone. A group may
 * read them if the folder was set up for it; in a folder of root's, that of the service may. */
static struct stat ownership_in(const struct stat *folder)
{
    struct stat file = {.st_uid = folder->st_uid, .st_gid = folder->st_gid, .st_mode = 0640};
    if ((folder->st_mode & S_ISGID) || (folder->st_mode & (S_IXGRP | S_IXOTH)) == S_IXGRP)
        return file;
    const struct group *service = folder->st_uid == 0 ? getgrnam("vigil") : NULL;
    if (service)
        file.st_gid = service->gr_gid;
    else
        file.st_mode = 0600;
    return file;
}

static bool make_folder(const char *path, const char *beside)
{
    char parent[CONFIG_PATH_SIZE];
    struct stat status;
    if (!path_resolve(".", beside, parent, sizeof parent, NULL) || stat(parent, &status) != 0 ||
        mkdir(path, 0700) != 0)
        return false;
    struct stat file = ownership_in(&status);
    bool shared = chown(path, file.st_uid, file.st_gid) == 0 && (file.st_mode & S_IRGRP);
    return !shared || chmod(path, 02770) == 0;
}

static void plain_stream(const char *url, char out[static CONFIG_URL_SIZE])
{
    struct endpoint stream;
    out[0] = '\0';
    if (!url || !endpoint_parse(url, &stream))
        return;
    if (stream.port == RTSP_PORT && strcmp(stream.scheme, "rtsp") == 0)
        stream.port = 0;
    endpoint_format(&stream, out);
}

static void describe(struct known_camera *camera, const char *name, const char *url,
                     const char *record_url)
{
    av_strlcpy(camera->name, name, sizeof camera->name);
    plain_stream(url, camera->streams[0]);
    plain_stream(record_url, camera->streams[1]);
}

bool camera_folder_open(struct camera_folder *folder, const struct config *config,
                        struct error *error)
{
    *folder = (struct camera_folder){config, .mutex = PTHREAD_MUTEX_INITIALIZER};
    const char *path = config->camera_directory;
    struct stat status;
    if ((!config->has_folder && !make_folder(path, config->path)) || stat(path, &status) != 0 ||
        access(path, W_OK) != 0)
        return error_set(error, ERROR_FAILED, "cannot write to %s: %m%s", path,
                         errno == EACCES ? "; run this with sudo" : "");
    folder->ownership = ownership_in(&status);
    if (!(folder->cameras = calloc(CONFIG_MAX_CAMERAS, sizeof *folder->cameras)))
        return error_no_memory(error);
    for (; folder->count < config->camera_count; folder->count++) {
        const struct camera_settings *camera = &config->cameras[folder->count].settings;
        describe(&folder->cameras[folder->count], camera->name, camera->url, camera->record_url);
    }
    return true;
}

void camera_folder_close(struct camera_folder *folder)
{
    free(folder->cameras);
}

static bool share_stream(const struct known_camera *a, const struct known_camera *b)
{
    for (int i = 0; i < COUNT_OF(a->streams); i++)
        for (int j = 0; a->streams[i][0] && j < COUNT_OF(b->streams); j++)
            if (strcmp(a->streams[i], b->streams[j]) == 0)
                return true;
    return false;
}

bool camera_folder_has(struct camera_folder *folder, const struct candidate *candidate,
                       char name[static NAME_SIZE])
{
    bool chosen = candidate_file_name(candidate, name), found = false;
    struct known_camera wanted;
    describe(&wanted, name, candidate_key(candidate, "url"),
             candidate_key(candidate, "record_url"));
    pthread_mutex_lock(&folder->mutex);
    for (int i = 0; !found && i < folder->count; i++) {
        const struct known_camera *camera = &folder->cameras[i];
        found = share_stream(camera, &wanted) && (!chosen || strcmp(camera->name, name) == 0);
        if (found)
            memcpy(name, camera->name, NAME_SIZE);
    }
    pthread_mutex_unlock(&folder->mutex);
    return found;
}

static bool is_taken(const struct camera_folder *folder, const char *name)
{
    for (int i = 0; i < folder->count; i++)
        if (strcmp(folder->cameras[i].name, name) == 0)
            return true;
    return false;
}

static bool find_name(const struct camera_folder *folder, const struct candidate *candidate,
                      char name[static NAME_SIZE], struct error *error)
{
    char stem[NAME_SIZE];
    bool chosen = candidate_file_name(candidate, stem);
    memcpy(name, stem, NAME_SIZE);
    if (chosen && is_taken(folder, name))
        return error_set(error, ERROR_CONFLICT,
                         "%s/%s.conf exists, and is left as it is; choose another name",
                         folder->config->camera_directory, name);
    /* With one more, the daemon would read none. */
    if (folder->count == CONFIG_MAX_CAMERAS)
        return error_set(error, ERROR_TOO_LARGE, "the folder has its limit of %d cameras",
                         CONFIG_MAX_CAMERAS);
    for (int number = 2; is_taken(folder, name); number++)
        snprintf(name, NAME_SIZE, "%.*s-%d", NAME_SIZE - 6, stem, number);
    return true;
}

bool camera_folder_name(struct camera_folder *folder, const struct candidate *candidate,
                        char name[static NAME_SIZE], struct error *error)
{
    pthread_mutex_lock(&folder->mutex);
    bool found = find_name(folder, candidate, name, error);
    pthread_mutex_unlock(&folder->mutex);
    return found;
}

/* A password is literal, but one that looks quoted, padded or commented draws a complaint. */
static bool fits_on_line(const char *password)
{
    struct span text = span_of(password);
    struct ini_value value;
    return !ini_is_quoted(text) && span_length(span_trim(text)) == span_length(text) &&
           (!ini_split_value(text, INI_AFTER_BLANK, &value, NULL) || !span_length(value.comment) ||
            !span_length(value.text));
}

/* `password_file` may be NULL. */
static char *compose(const struct candidate *candidate, const char *name, const char *password_file,
                     struct error *error)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&text, "[camera]\n");
    bool written = true;
    EACH_OPTION (option, IN_CAMERA) {
        const char *value = candidate_key(candidate, option->key);
        if (!value || (option->type == OPTION_LABEL && strcmp(value, name) == 0))
            continue;
        if (option->type == OPTION_SECRET && password_file)
            av_bprintf(&text, "password_file = %s\n", password_file);
        else if (option->type == OPTION_SECRET)
            av_bprintf(&text, "password =%s%s\n", value[0] ? " " : "", value);
        else if (!ini_append_setting(&text, option->key, value, option_comments(option)))
            written = error_set(error, ERROR_INVALID,
                                "%s: no quotes can hold it, as it has every kind", option->key);
    }
    char *finished = text_finish(&text, NULL);
    if (written && !finished)
        error_no_memory(error);
    if (written)
        return finished;
    free(finished);
    return NULL;
}

static bool check_text(const struct config *config, const char *path, const char *text,
                       struct error *error)
{
    struct camera_settings settings = config->camera_defaults;
    struct problems problems = {0};
    bool good = document_read(
        &(struct document){DOCUMENT_CAMERA, path, .camera = &settings, .problems = &problems},
        text);
    if (!good)
        *error = problems.first;
    problems_clear(&problems);
    return good;
}

static bool create(const struct camera_folder *folder, const char *path, const char *text,
                   struct error *error)
{
    return file_create(path, &folder->ownership, text, error) || error_prefix(error, path);
}

static bool write_files(const struct camera_folder *folder, const struct candidate *candidate,
                        const char *name, struct error *error)
{
    char path[CONFIG_PATH_SIZE + 2 * NAME_SIZE], password_path[sizeof path + 16];
    snprintf(path, sizeof path, "%s/%s.conf", folder->config->camera_directory, name);
    snprintf(password_path, sizeof password_path, "%s.password", path);
    const char *password = candidate_key(candidate, "password");
    bool apart = password && !fits_on_line(password);
    if (apart && !create(folder, password_path, password, error))
        return false;
    char *text = compose(candidate, name, apart ? basename(password_path) : NULL, error);
    bool written =
        text && check_text(folder->config, path, text, error) && create(folder, path, text, error);
    free(text);
    if (apart && !written)
        unlink(password_path);
    return written;
}

bool camera_folder_add(struct camera_folder *folder, const struct candidate *candidate,
                       char name[static NAME_SIZE], struct error *error)
{
    pthread_mutex_lock(&folder->mutex);
    bool added =
        find_name(folder, candidate, name, error) && write_files(folder, candidate, name, error);
    if (added)
        describe(&folder->cameras[folder->count++], name, candidate_key(candidate, "url"),
                 candidate_key(candidate, "record_url"));
    pthread_mutex_unlock(&folder->mutex);
    return added;
}
