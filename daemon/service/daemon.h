/* The running daemon: its parts, and the order in which they start and stop. */
#pragma once

#include "api/server.h"
#include "config/load.h"
#include "daemon/camera/supervisor.h"
#include "daemon/notify/notifier.h"
#include "daemon/roster.h"
#include "daemon/service/checkpointer.h"
#include "daemon/service/edit_log.h"
#include "daemon/service/health.h"
#include "daemon/service/load.h"
#include "daemon/service/watch.h"

#include <pthread.h>

/* What the command line adds to the files. */
struct launch {
    const char *config_path; /* NULL: the defaults */
    struct daemon_overrides overrides;
    struct shard shard;
    int source_count;
    const char *const *sources;
};

enum daemon_problem {
    PROBLEM_CONFIG,        /* vigil.conf has a mistake */
    PROBLEM_NEEDS_RESTART, /* it has a change that cannot be applied live */
    PROBLEM_FOLDER,        /* cameras.d cannot be listed, or a file in it is misnamed */
    PROBLEM_CAMERAS,       /* what it holds could not be applied */
    PROBLEM_TOKENS,
    PROBLEM_NAMED_TOKENS,
    PROBLEM_SHARD, /* a camera names one that does not exist */
    PROBLEM_WATCH,
    PROBLEM_OVERLOAD,
    PROBLEM_COUNT,
};

struct daemon {
    struct launch launch;
    double started_s;
    struct devices devices;
    struct store *store;
    struct classifier *classifier;
    struct supervisor *supervisor;
    struct notifier *notifier;
    struct checkpointer *checkpointer;
    struct server *server;
    struct load_meter load;
    struct health health;
    struct roster roster;
    char token_file[CONFIG_PATH_SIZE]; /* empty without a configuration */

    pthread_mutex_t editing;   /* held by a request that writes a rule; taken before the next */
    pthread_mutex_t reloading; /* guards this group, and `server` while it starts */
    bool stopping;
    struct edit_log edit_log;
    struct watch *watch;             /* NULL when there is no file, or it cannot be watched */
    struct daemon_settings settings; /* in force */
    struct camera_settings camera_defaults;    /* the last good ones */
    bool main_has_text;                        /* the last good vigil.conf was not empty */
    bool has_mistakes;                         /* in the last reading */
    char *logged;                              /* the mistakes and warnings of the last reading */
    char classifier_problem[STATUS_TEXT_SIZE]; /* as last logged */

    pthread_mutex_t problems_lock;
    char problems[PROBLEM_COUNT][STATUS_TEXT_SIZE];
};

/* Fills a zeroed `daemon`. When it returns true, the API answers and the cameras are connecting.
 * Call daemon_stop() either way. */
bool daemon_start(struct daemon *daemon, const struct launch *launch, struct error *error);
/* Afterwards everything is on disk, and only memory is left for daemon_free(). */
void daemon_stop(struct daemon *daemon);
void daemon_free(struct daemon *daemon);

/* Loads the model if it or its file has changed, and logs what is wrong with the classifier. Needs
 * `reloading`. */
void daemon_tend_classifier(struct daemon *daemon);

/* Shows `text` in the status, and returns whether it is new. Empty text withdraws it. Any thread.
 */
bool daemon_show_problem(struct daemon *daemon, enum daemon_problem which, const char *text);
/* Also logs it, if it is new. */
void daemon_set_problem(struct daemon *daemon, enum daemon_problem which, const char *text);
