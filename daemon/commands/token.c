/* vigil token: adds, lists and removes named tokens. A running daemon notices by itself. */
#include "api/http/tokens.h"
#include "base/clock.h"
#include "base/file.h"
#include "config/load.h"
#include "config/values/lists.h"
#include "config/values/values.h"
#include "daemon/commands/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum token_action {
    TOKEN_ADD,
    TOKEN_LIST,
    TOKEN_REMOVE,
};

static const char *const actions[] = {"add", "list", "remove"};

static bool read_token(const struct arguments *arguments, struct named_token *out,
                       struct error *error)
{
    const char *role = argument_value(arguments, "role");
    const char *cameras = argument_value(arguments, "cameras");
    int role_index;
    if (!parse_choice(role ? role : "", role_names, ROLE_COUNT, &role_index, error))
        return error_prefix(error, "--role");
    *out = (struct named_token){.role = role_index, .created_time = (int64_t)clock_wall_s()};
    av_strlcpy(out->name, arguments->operands[1], sizeof out->name);
    if (argument_value_at(arguments, "cameras", 1))
        return error_set(error, ERROR_INVALID, "give --cameras once, with commas between them");
    if (cameras && !parse_cameras(cameras, out->cameras, sizeof out->cameras, error))
        return error_prefix(error, "--cameras");
    /* An empty shell variable must not make a token for every camera. */
    return !cameras || out->cameras[0] ||
           error_set(error, ERROR_INVALID, "--cameras is empty; leave it out to allow them all");
}

/* Only a warning, as the camera may be yet to come. */
static void warn_of_unknown_cameras(const char *config_path, const char *list)
{
    static struct config config;
    if (!list[0])
        return;
    config_load(config_path, &config);
    for (char item[CAMERA_LIST_SIZE]; list_next(&list, item, sizeof item);)
        if (!config_has_camera(&config, item))
            fprintf(stderr, "vigil: warning: no camera in cameras.d matches '%s'\n", item);
    config_free(&config);
}

static bool add(const char *config_path, const struct arguments *arguments, struct error *error)
{
    struct named_token token;
    char secret[TOKEN_SIZE];
    if (!read_token(arguments, &token, error) || !token_generate(secret, error) ||
        !token_hash(secret, token.hash, error) || !token_file_add(config_path, &token, error))
        return false;
    warn_of_unknown_cameras(config_path, token.cameras);
    if (puts(secret) >= 0 && fflush(stdout) == 0)
        return true;
    error_set(error, ERROR_FAILED, "cannot print the token: %m");
    token_file_remove(config_path, token.name, &(struct error){0});
    return false;
}

static bool list(const char *config_path, struct error *error)
{
    char path[CONFIG_PATH_SIZE];
    struct token_list tokens;
    if (!token_file_path(config_path, path, error) || !token_file_read(path, &tokens, error))
        return false;
    size_t width = strlen("NAME");
    for (int i = 0; i < tokens.count; i++)
        if (strlen(tokens.items[i].name) > width)
            width = strlen(tokens.items[i].name);
    printf("%-*s  %-8s  %-10s  %s\n", (int)width, "NAME", "ROLE", "CREATED", "CAMERAS");
    for (int i = 0; i < tokens.count; i++) {
        const struct named_token *token = &tokens.items[i];
        char date[32] = "", cameras[2 * CAMERA_LIST_SIZE];
        struct tm local;
        if (localtime_r(&(time_t){token->created_time}, &local))
            strftime(date, sizeof date, "%F", &local);
        list_format(token->cameras, cameras, sizeof cameras);
        printf("%-*s  %-8s  %-10s  %s\n", (int)width, token->name, role_names[token->role], date,
               *cameras ? cameras : "(all)");
    }
    free(tokens.items);
    return true;
}

static bool read_action(const struct arguments *arguments, int *out, struct error *error)
{
    if (!parse_choice(arguments->operands[0], actions, COUNT_OF(actions), out, error))
        return false;
    if (arguments->operand_count != (*out == TOKEN_LIST ? 1 : 2))
        return error_set(error, ERROR_INVALID, "%s takes %s NAME", actions[*out],
                         *out == TOKEN_LIST ? "no" : "a");
    if (*out != TOKEN_ADD &&
        (argument_value(arguments, "role") || argument_value(arguments, "cameras")))
        return error_set(error, ERROR_INVALID, "only add takes --role and --cameras");
    return *out == TOKEN_LIST || name_check(arguments->operands[1], error);
}

static bool act(const struct arguments *arguments, struct error *error)
{
    const char *config_path = argument_value(arguments, "config");
    config_path = config_path ? config_path : CONFIG_DEFAULT_PATH;
    int action;
    if (!read_action(arguments, &action, error))
        return false;
    /* Its text is not needed: a mistake in it must not keep anybody from removing a token. */
    char *text = file_read(config_path, error);
    if (!text)
        return error_set(error, ERROR_INVALID, "%s: %s", config_path, error->message);
    free(text);
    if (action == TOKEN_REMOVE)
        return token_file_remove(config_path, arguments->operands[1], error);
    return action == TOKEN_ADD ? add(config_path, arguments, error) : list(config_path, error);
}

static enum exit_status run(const struct arguments *arguments)
{
    struct error error;
    return act(arguments, &error) ? EXIT_DONE : command_fail(&error);
}

const struct command token_command = {
    .name = "token",
    .operands = "add|list|remove [NAME]",
    .summary = "Give a person or a program a token, or take it back",
    .details = "add prints the token once; only its hash is kept, in " TOKEN_FILE_NAME
               " beside the main file.\n"
               "A viewer reads. An operator also reviews and arms. An admin also edits rules.",
    .min_operands = 1,
    .max_operands = 2,
    .options =
        (const struct command_option[]){
            {"role", "viewer|operator|admin", .help = "for add: what it may do"},
            {"cameras", "LIST", .help = "for add: only these, such as gate,yard-*,tag:docks"},
            {"config", "FILE", .help = "the main file (" CONFIG_DEFAULT_PATH ")"},
            {0},
        },
    .run = run,
};
