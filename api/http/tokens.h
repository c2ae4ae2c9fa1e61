/* The two shared tokens, the named ones, and the short-lived ones derived from them. Any thread. */
#pragma once

#include "api/http/token_file.h"

#include <pthread.h>
#include <sys/stat.h>

enum {
    TOKEN_MIN_LENGTH = 16,
    TOKEN_SIZE = 129, /* with the terminator */
    MEDIA_TOKEN_LIFE_S = 600,
};

struct token_pair {
    char admin[TOKEN_SIZE], viewer[TOKEN_SIZE]; /* padded with zeros */
};

struct tokens {
    char named_path[CONFIG_PATH_SIZE]; /* empty when there is no configuration to keep it with */

    pthread_mutex_t mutex; /* guards the rest */
    struct token_pair pair;
    struct token_list named;
    struct stat named_version; /* of the file when it was read */
};

/* Reads admin.token and viewer.token, and writes a random one where a file is missing or empty.
 * A failure changes nothing in `tokens`. */
bool tokens_load(struct tokens *tokens, const char *directory, struct error *error);

/* Fills `out`, with no address. A change to the named tokens' file counts at once, and while
 * it has a mistake none of them is valid. The time taken says nothing of how much of `token` is
 * right. */
bool tokens_identify(struct tokens *tokens, const char *token, double now_s, struct caller *out);

/* A ROLE_MEDIA token with the caller's limit. It lasts until `expiry_s`, until the caller's named
 * token is removed, or until either shared token changes. */
bool tokens_sign_media(struct tokens *tokens, const struct caller *caller, int64_t expiry_s,
                       char out[TOKEN_SIZE], struct error *error);

/* By its whole hash or by its id. Sets the role, the name, the limit and the id. */
bool tokens_find_named(struct tokens *tokens, const char *hash, struct caller *out);

/* Writes 48 digits and a terminator, which change when either shared token does. */
bool tokens_sign(struct tokens *tokens, const char *text, char *out, struct error *error);

/* In constant time. Both are padded with zeros. */
bool token_equal(const char a[TOKEN_SIZE], const char b[TOKEN_SIZE]);

bool token_generate(char out[TOKEN_SIZE], struct error *error);
bool token_hash(const char *token, char out[TOKEN_HASH_SIZE], struct error *error);
