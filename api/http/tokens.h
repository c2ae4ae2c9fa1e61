/* The two stored tokens, and the short-lived ones derived from them. Any thread. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdint.h>

enum {
    TOKEN_MIN_LENGTH = 16,
    TOKEN_SIZE = 129, /* with the terminator */
    MEDIA_TOKEN_LIFE_S = 600,
};

/* Each may do all that the ones before it may. */
enum role {
    ROLE_NONE,
    ROLE_MEDIA, /* pictures, clips and streams */
    ROLE_VIEWER,
    ROLE_ADMIN,
};

struct token_pair {
    char admin[TOKEN_SIZE], viewer[TOKEN_SIZE]; /* padded with zeros */
};

struct tokens {
    pthread_mutex_t mutex;
    struct token_pair pair;
};

/* Reads admin.token and viewer.token, and writes a random one where a file is missing or empty.
 * A failure changes nothing in `tokens`. */
bool tokens_load(struct tokens *tokens, const char *directory, struct error *error);

/* Takes the same time however much of `token` is right. */
enum role tokens_check(struct tokens *tokens, const char *token, double now_s);

/* A ROLE_MEDIA token that lasts until `expiry_s`, or until either stored token changes. */
bool tokens_sign_media(struct tokens *tokens, int64_t expiry_s, char out[TOKEN_SIZE],
                       struct error *error);
