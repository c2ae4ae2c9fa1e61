/* tokens.json, which holds the named tokens' hashes. It lies beside vigil.conf, so that every shard
 * of one configuration knows the same people. Calls block. */
#pragma once

#include "api/http/caller.h"
#include "config/settings.h"

#define TOKEN_FILE_NAME "tokens.json"

enum {
    TOKEN_HASH_SIZE = 65, /* SHA-256 in hexadecimal */
    NAMED_TOKENS_MAX = 1000,
};

struct named_token {
    char name[NAME_SIZE];
    enum role role;
    char hash[TOKEN_HASH_SIZE];
    int64_t created_time;
    char cameras[CAMERA_LIST_SIZE]; /* as in struct caller */
};

/* Free `items` with free(). */
struct token_list {
    int count;
    struct named_token *items;
};

bool token_file_path(const char *config_path, char out[CONFIG_PATH_SIZE], struct error *error);

/* A file that is missing holds none. After a failure the list is empty. */
bool token_file_read(const char *path, struct token_list *out, struct error *error);

/* A new file gets the owner and the mode of vigil.conf, so the daemon can read it whoever writes
 * it. ERROR_INVALID when the name is taken. */
bool token_file_add(const char *config_path, const struct named_token *token, struct error *error);
/* ERROR_INVALID when there is none of that name. */
bool token_file_remove(const char *config_path, const char *name, struct error *error);
