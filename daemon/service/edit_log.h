/* Turns changes to the configuration into entries of the audit log. It compares what comes into
 * force with what did before, which it also keeps on disk, so edits made while the daemon was
 * stopped are entries too. One thread at a time. */
#pragma once

#include "api/http/token_file.h"
#include "api/json/values.h"
#include "config/load.h"
#include "daemon/store/store.h"

/* A request that is writing a rule. Any other change is the file's. */
struct rule_author {
    struct actor actor;
    char camera[NAME_SIZE], rule[NAME_SIZE]; /* empty while there is none */
};

struct edit_log {
    struct store *store;
    json_t *files; /* by camera or file, then section, then key */
    bool silent;   /* nothing is known to compare with, as at the first start */
    struct rule_author author;
};

void edit_log_open(struct edit_log *log, struct store *store);
void edit_log_close(struct edit_log *log);

/* Each takes what has come into force. */
void edit_log_main(struct edit_log *log, const struct config *config);
void edit_log_tokens(struct edit_log *log, const struct token_list *tokens);
void edit_log_camera(struct edit_log *log, const struct camera_settings *settings);
/* Every camera but these is gone. */
void edit_log_keep_cameras(struct edit_log *log, const struct camera_set *cameras);
