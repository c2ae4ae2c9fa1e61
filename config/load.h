/* Files and command-line arguments in, validated settings out. Any thread; reads block. */
#pragma once

#include "config/overrides.h"
#include "config/problems.h"
#include "config/targets.h"

#define CONFIG_DEFAULT_PATH "/etc/vigil/vigil.conf"

struct camera_file {
    char path[CONFIG_PATH_SIZE];
    struct problems problems;        /* with errors, only settings.name may be used */
    struct camera_settings settings; /* over the defaults of vigil.conf */
};

struct config {
    const char *path;                /* of vigil.conf, as it was given; may be NULL */
    struct problems problems;        /* of vigil.conf */
    struct problems folder_problems; /* of listing cameras.d, and of misnamed files in it */
    bool empty;                      /* vigil.conf has no text at all */
    bool has_folder;
    struct daemon_settings daemon;
    struct target_list targets;
    struct camera_settings camera_defaults;
    char camera_directory[CONFIG_PATH_SIZE]; /* need not exist; empty without a file */
    int camera_count;
    struct camera_file *cameras; /* in order of name; every name is valid and unique */
};

/* Reads vigil.conf; a NULL path gives the defaults. `overrides` may be NULL. False when
 * out->problems has errors. Always call config_free(). */
bool config_load_main(const char *path, const struct daemon_overrides *overrides,
                      struct config *out);
/* Then reads each cameras.d/NAME.conf beside it, over config->camera_defaults. A broken or misnamed
 * file spoils nothing else. False when it is not known which cameras there are. */
bool config_load_cameras(struct config *config);
/* Both; false when either is. */
bool config_load(const char *path, struct config *out);
void config_free(struct config *config);

/* Whether one of the cameras matches a list from parse_cameras(). */
bool config_has_camera(const struct config *config, const char *list);

/* The camera that a file in cameras.d stands for. Backups and hidden files stand for none. */
bool config_camera_name(const char *file_name, char name[NAME_SIZE]);

/* Reads one camera's file over `settings`, which hold the defaults. It needs no url and may hold
 * rules only; settings->name is left as it is. */
bool config_read_camera(const char *path, struct camera_settings *settings,
                        struct problems *problems);

/* Names a camera and gives it a URL or a path from the command line. */
bool camera_settings_set_source(struct camera_settings *settings, const char *name,
                                const char *source, struct error *error);

/* Applies `--set` arguments in order and then checks the whole. Each is KEY=VALUE for [camera], or
 * KIND.NAME.KEY=VALUE for a rule, which is added when it is new: "line.door.points=0,0 1,1". */
bool camera_settings_assign(struct camera_settings *settings, const char *const *assignments,
                            int count, struct error *error);
