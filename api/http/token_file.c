#include "api/http/token_file.h"

#include "api/json/values.h"
#include "base/file.h"
#include "config/values/lists.h"
#include "config/values/values.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    EDIT_ATTEMPTS = 100 /* each failure means that another command succeeded */
};

const char *const role_names[ROLE_COUNT] = {
    [ROLE_VIEWER] = "viewer", [ROLE_OPERATOR] = "operator", [ROLE_ADMIN] = "admin"};

bool token_file_path(const char *config_path, char out[CONFIG_PATH_SIZE], struct error *error)
{
    return path_resolve(TOKEN_FILE_NAME, config_path, out, CONFIG_PATH_SIZE, error);
}

static json_t *parse_document(const char *text, struct error *error)
{
    json_error_t problem;
    json_t *json = json_loads(skip_byte_order_mark(text), JSON_REJECT_DUPLICATES, &problem);
    if (json_is_object(json))
        return json;
    error_set(error, ERROR_INVALID, "line %d: expected a JSON object with an entry for each token",
              json ? 1 : problem.line);
    json_decref(json);
    return NULL;
}

/* Strict, because a misspelt or empty "cameras" must not lift a limit. */
static bool parse_token(const char *name, json_t *json, struct named_token *out,
                        struct error *error)
{
    const char *role, *hash, *cameras = NULL;
    json_int_t created_time = 0;
    json_error_t problem;
    int role_index;
    if (!name_check(name, error))
        return false;
    bool ok = json_unpack_ex(json, &problem, JSON_STRICT, "{ss ss s?I s?s}", "role", &role,
                             "sha256", &hash, "created", &created_time, "cameras", &cameras) == 0 ||
              error_set(error, ERROR_INVALID, "%s", problem.text);
    ok = ok && parse_choice(role, role_names, ROLE_COUNT, &role_index, error) &&
         (!cameras || parse_cameras(cameras, out->cameras, sizeof out->cameras, error));
    if (ok && cameras && !out->cameras[0])
        ok = error_set(error, ERROR_INVALID, "the list of cameras is empty");
    if (ok && (strspn(hash, "0123456789abcdef") != TOKEN_HASH_SIZE - 1 ||
               !span_copy(span_of(hash), out->hash, sizeof out->hash)))
        ok = error_set(error, ERROR_INVALID, "sha256 must be 64 hexadecimal digits");
    if (!ok)
        return error_prefix(error, name);
    av_strlcpy(out->name, name, sizeof out->name);
    out->role = role_index;
    out->created_time = created_time;
    return true;
}

static bool parse_tokens(json_t *document, struct token_list *out, struct error *error)
{
    size_t count = json_object_size(document);
    if (count > NAMED_TOKENS_MAX)
        return error_set(error, ERROR_TOO_LARGE, "more than %d tokens", NAMED_TOKENS_MAX);
    if (!(out->items = calloc(count + 1, sizeof *out->items)))
        return error_no_memory(error);
    const char *name;
    json_t *value;
    json_object_foreach(document, name, value)
    {
        if (!parse_token(name, value, &out->items[out->count++], error))
            return false;
    }
    return true;
}

bool token_file_read(const char *path, struct token_list *out, struct error *error)
{
    *out = (struct token_list){0};
    struct error cause;
    char *text = file_read(path, &cause);
    if (!text && cause.kind == ERROR_NOT_FOUND)
        return true;
    errno = 0; /* jansson reports a failed allocation as a mistake in the text */
    json_t *document = text ? parse_document(text, &cause) : NULL;
    bool ok = document && parse_tokens(document, out, &cause);
    if (!ok && errno == ENOMEM)
        error_no_memory(&cause);
    json_decref(document);
    free(text);
    if (ok)
        return true;
    free(out->items);
    *out = (struct token_list){0};
    return error_set(error, cause.kind, "%s: %s", path, cause.message);
}

static json_t *token_json(const struct named_token *token)
{
    char cameras[2 * CAMERA_LIST_SIZE];
    list_format(token->cameras, cameras, sizeof cameras);
    return json_pack("{ss ss sI ss*}", "role", role_names[token->role], "sha256", token->hash,
                     "created", (json_int_t)token->created_time, "cameras",
                     *cameras ? cameras : NULL);
}

/* Adds `token` under `name`, or without one removes that name. */
static bool change_document(json_t *document, const char *name, const struct named_token *token,
                            struct error *error)
{
    if (!token)
        return json_object_del(document, name) == 0 ||
               error_set(error, ERROR_INVALID, "there is no token named %s", name);
    if (json_object_get(document, name))
        return error_set(error, ERROR_INVALID,
                         "there is already a token named %s; remove it to make a new one", name);
    if (json_object_size(document) >= NAMED_TOKENS_MAX)
        return error_set(error, ERROR_TOO_LARGE, "there can be at most %d tokens",
                         NAMED_TOKENS_MAX);
    return json_object_set_new(document, name, token_json(token)) == 0 || error_no_memory(error);
}

static bool change_file(const char *path, const char *name, const struct named_token *token,
                        struct error *error)
{
    char *old = file_read(path, error), *text = NULL;
    json_t *document = old ? parse_document(old, error) : NULL;
    /* A new token would not work beside a mistake. Removing the faulty entry mends the file. */
    struct token_list present = {0};
    bool ok = document && (!token || parse_tokens(document, &present, error)) &&
              change_document(document, name, token, error);
    free(present.items);
    if (ok)
        text = json_dumps(document, JSON_INDENT(2) | JSON_SORT_KEYS);
    ok = ok && (text ? file_replace(path, old, text, error) : error_no_memory(error));
    json_decref(document);
    free(text);
    free(old);
    return ok;
}

static bool ensure_file(const char *path, const char *config_path, struct error *error)
{
    struct stat ownership;
    if (stat(config_path, &ownership) != 0)
        return error_set(error, ERROR_FAILED, "cannot read %s: %m", config_path);
    ownership.st_mode |= S_IWUSR;
    return file_create(path, &ownership, "{}\n", error) || error->kind == ERROR_CONFLICT;
}

static bool edit(const char *config_path, const char *name, const struct named_token *token,
                 struct error *error)
{
    char path[CONFIG_PATH_SIZE];
    if (!token_file_path(config_path, path, error))
        return false;
    if (!ensure_file(path, config_path, error))
        return error_prefix(error, path);
    for (int attempt = 1; !change_file(path, name, token, error); attempt++)
        if (error->kind != ERROR_STALE || attempt == EDIT_ATTEMPTS)
            return error_prefix(error, path);
    return true;
}

bool token_file_add(const char *config_path, const struct named_token *token, struct error *error)
{
    return edit(config_path, token->name, token, error);
}

bool token_file_remove(const char *config_path, const char *name, struct error *error)
{
    return edit(config_path, name, NULL, error);
}
