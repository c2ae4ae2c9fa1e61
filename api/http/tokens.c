#include "api/http/tokens.h"

#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libavutil/hash.h>
#include <libavutil/hmac.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SECRET_BYTES = 24
};

static const char media_prefix[] = "media.";

static void print_secret(const uint8_t secret[SECRET_BYTES], char *out)
{
    for (int i = 0; i < SECRET_BYTES; i++)
        snprintf(out + 2 * i, 3, "%02x", secret[i]);
}

bool token_generate(char out[TOKEN_SIZE], struct error *error)
{
    uint8_t secret[SECRET_BYTES];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return error_set(error, ERROR_FAILED, "no random bytes for a token: %m");
    print_secret(secret, out);
    return true;
}

/* One round is enough: no list of guesses holds 192 random bits. */
bool token_hash(const char *token, char out[TOKEN_HASH_SIZE], struct error *error)
{
    struct AVHashContext *hash;
    if (av_hash_alloc(&hash, "SHA256") < 0)
        return error_no_memory(error);
    av_hash_init(hash);
    av_hash_update(hash, (const uint8_t *)token, strlen(token));
    av_hash_final_hex(hash, (uint8_t *)out, TOKEN_HASH_SIZE);
    av_hash_freep(&hash);
    return true;
}

static bool create_token(const char *path, char token[TOKEN_SIZE], struct error *error)
{
    if (!token_generate(token, error))
        return false;

    /* mkostemp() makes the file with mode 0600, and the rename shows it only when it is whole. */
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    bool ok = file >= 0 && dprintf(file, "%s\n", token) == 2 * SECRET_BYTES + 1 &&
              fsync(file) == 0 && rename(draft, path) == 0;
    if (!ok)
        error_set(error, ERROR_FAILED, "cannot write %s: %m", path);
    if (file >= 0) {
        close(file);
        if (!ok)
            unlink(draft);
    }
    return ok;
}

/* Leaves `text` empty when there is no file. */
static bool read_private_file(const char *path, char *text, size_t size, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT || error_set(error, ERROR_FAILED, "cannot read %s: %m", path);
    /* `echo > admin.token` leaves it open to all. A read-only mount keeps the mode it was given. */
    struct stat facts;
    if (fstat(file, &facts) == 0 && facts.st_mode & 077)
        fchmod(file, 0600);
    bool ok = read(file, text, size - 1) >= 0 ||
              error_set(error, ERROR_FAILED, "cannot read %s: %m", path);
    close(file);
    return ok;
}

static bool load_token(const char *directory, const char *name, char token[TOKEN_SIZE],
                       struct error *error)
{
    char path[PATH_MAX], text[4 * TOKEN_SIZE] = {0};
    snprintf(path, sizeof path, "%s/%s", directory, name);
    if (!read_private_file(path, text, sizeof text, error))
        return false;
    const char *start = skip_byte_order_mark(text);
    start += strspn(start, " \t\r\n");
    if (!*start)
        return create_token(path, token, error);
    size_t length = 0;
    while (isascii(start[length]) && isgraph(start[length]))
        length++;
    const char *rest = start + length + strspn(start + length, " \t\r\n");
    if (*rest || length < TOKEN_MIN_LENGTH || length >= TOKEN_SIZE)
        return error_set(error, ERROR_INVALID,
                         "%s must hold one word of %d to %d ASCII characters; delete it to get a "
                         "new token",
                         path, TOKEN_MIN_LENGTH, TOKEN_SIZE - 1);
    memcpy(token, start, length);
    return true;
}

bool tokens_load(struct tokens *tokens, const char *directory, struct error *error)
{
    /* Two reloads at once must not each write a different new token. */
    static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&loading);
    struct token_pair pair = {0};
    bool ok = load_token(directory, "admin.token", pair.admin, error) &&
              load_token(directory, "viewer.token", pair.viewer, error);
    if (ok && strcmp(pair.admin, pair.viewer) == 0)
        ok = error_set(error, ERROR_INVALID,
                       "admin.token and viewer.token in %s are the same; delete one", directory);
    if (ok) {
        pthread_mutex_lock(&tokens->mutex);
        tokens->pair = pair;
        pthread_mutex_unlock(&tokens->mutex);
    }
    pthread_mutex_unlock(&loading);
    return ok;
}

static struct token_pair current_pair(struct tokens *tokens)
{
    pthread_mutex_lock(&tokens->mutex);
    struct token_pair pair = tokens->pair;
    pthread_mutex_unlock(&tokens->mutex);
    return pair;
}

bool tokens_sign(struct tokens *tokens, const char *text, char *out, struct error *error)
{
    AVHMAC *hmac = av_hmac_alloc(AV_HMAC_SHA256);
    if (!hmac)
        return error_no_memory(error);
    struct token_pair key = current_pair(tokens);
    uint8_t signature[32];
    av_hmac_calc(hmac, (const uint8_t *)text, strlen(text), (uint8_t *)&key, sizeof key, signature,
                 sizeof signature);
    av_hmac_free(hmac);
    print_secret(signature, out);
    return true;
}

bool tokens_sign_media(struct tokens *tokens, const struct caller *caller, int64_t expiry_s,
                       char out[TOKEN_SIZE], struct error *error)
{
    memset(out, 0, TOKEN_SIZE);
    int length =
        snprintf(out, TOKEN_SIZE, "%s%" PRId64 ".%s.", media_prefix, expiry_s, caller->token_id);
    return tokens_sign(tokens, out, out + length, error);
}

bool token_equal(const char a[TOKEN_SIZE], const char b[TOKEN_SIZE])
{
    /* volatile keeps the compiler from leaving the loop at the first difference. */
    volatile unsigned char difference = 0;
    for (int i = 0; i < TOKEN_SIZE; i++)
        difference |= a[i] ^ b[i];
    return difference == 0;
}

static bool same_version(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Needs the mutex. The daemon reports a mistake in the file when it reads its configuration. */
static void refresh_named(struct tokens *tokens, const struct stat *version)
{
    if (same_version(version, &tokens->named_version))
        return;
    struct error error = {0};
    struct token_list named;
    token_file_read(tokens->named_path, &named, &error);
    free(tokens->named.items);
    tokens->named = named;
    /* A lack of memory or descriptors passes without a change to the file. */
    tokens->named_version = error.kind == ERROR_UNAVAILABLE ? (struct stat){0} : *version;
}

/* Comparing hashes gives away nothing of a token. */
bool tokens_find_named(struct tokens *tokens, const char *hash, struct caller *out)
{
    struct stat version;
    if (stat(tokens->named_path, &version) != 0)
        return false;
    pthread_mutex_lock(&tokens->mutex);
    refresh_named(tokens, &version);
    bool found = false;
    for (int i = 0; !found && i < tokens->named.count; i++) {
        const struct named_token *named = &tokens->named.items[i];
        if (!(found = av_strstart(named->hash, hash, NULL)))
            continue;
        out->role = named->role;
        av_strlcpy(out->actor.user, named->name, sizeof out->actor.user);
        av_strlcpy(out->cameras, named->cameras, sizeof out->cameras);
        av_strlcpy(out->token_id, named->hash, sizeof out->token_id);
    }
    pthread_mutex_unlock(&tokens->mutex);
    return found;
}

/* "media.EXPIRY.ID.SIGNATURE", where the id is empty unless it stems from a named token. */
static bool identify_media(struct tokens *tokens, const char given[TOKEN_SIZE], double now_s,
                           struct caller *out)
{
    char *rest, id[TOKEN_ID_SIZE] = {0}, expected[TOKEN_SIZE];
    int64_t expiry_s = strtoll(given + sizeof media_prefix - 1, &rest, 10);
    /* The upper bound matters after the clock was set back. */
    if (expiry_s <= now_s || expiry_s > now_s + 2 * MEDIA_TOKEN_LIFE_S || *rest++ != '.' ||
        !span_copy((struct span){rest, strchrnul(rest, '.')}, id, sizeof id))
        return false;
    memcpy(out->token_id, id, sizeof id);
    if (!tokens_sign_media(tokens, out, expiry_s, expected, NULL) ||
        !token_equal(given, expected) || (id[0] && !tokens_find_named(tokens, id, out)))
        return false;
    out->role = ROLE_MEDIA;
    return true;
}

bool tokens_identify(struct tokens *tokens, const char *token, double now_s, struct caller *out)
{
    char given[TOKEN_SIZE] = {0}, hash[TOKEN_HASH_SIZE];
    size_t length = strlen(token);
    *out = (struct caller){.actor.via = "token"};
    if (length < TOKEN_MIN_LENGTH || length >= TOKEN_SIZE)
        return false;
    memcpy(given, token, length + 1);
    struct token_pair pair = current_pair(tokens);
    bool admin = token_equal(given, pair.admin), viewer = token_equal(given, pair.viewer);
    if (admin || viewer) {
        out->role = admin ? ROLE_ADMIN : ROLE_VIEWER;
        /* No named token has a dot in its name. */
        snprintf(out->actor.user, sizeof out->actor.user, "%s.token", role_names[out->role]);
        return true;
    }
    if (av_strstart(given, media_prefix, NULL))
        return identify_media(tokens, given, now_s, out);
    return token_hash(given, hash, NULL) && tokens_find_named(tokens, hash, out);
}
