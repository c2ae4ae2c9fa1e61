/* vigil add: writes the file of a camera, of a recorder's channels, or of each row of a list. */
#include "base/parallel.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/prompt.h"
#include "daemon/commands/shared_options.h"
#include "daemon/log.h"
#include "daemon/onvif/device.h"
#include "daemon/setup/adding.h"
#include "daemon/setup/camera_list.h"

#include <libavformat/avformat.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USUAL_USERNAME "admin"

struct add_job {
    struct config config;
    struct camera_list list;
    struct adding adding;
    bool pending[CONFIG_MAX_CAMERAS]; /* for each of the list */
};

static bool set_option(struct candidate *common, const char *assignment, struct error *error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return error_set(error, ERROR_INVALID, "--set takes KEY=VALUE");
    const struct config_option *option =
        option_find(SECTION_CAMERA, span_trim((struct span){assignment, equals}), error);
    if (option && option->type == OPTION_SECRET)
        return error_set(error, ERROR_INVALID,
                         "other users can read a command line; give the password on the standard "
                         "input or with --password-file");
    return option && candidate_set(common, option, skip_blanks(equals + 1), NULL, error);
}

static bool read_options(const struct arguments *arguments, struct candidate *common,
                         struct error *error)
{
    static const char *const keys[][2] = {{"name", "name"},
                                          {"user", "username"},
                                          {"password-file", "password_file"},
                                          {"record-url", "record_url"}};
    const char *value;
    for (int i = 0; (value = argument_value_at(arguments, "set", i)); i++)
        if (!set_option(common, value, error))
            return false;
    for (int i = 0; i < COUNT_OF(keys); i++)
        if ((value = argument_value(arguments, keys[i][0])) &&
            !candidate_set_key(common, keys[i][1], value, error))
            return false;
    return argument_integer(arguments, "channel", 1, ONVIF_MAX_PROFILES, &common->channel, error) &&
           argument_integer(arguments, "rtsp-port", 1, 65535, &common->rtsp_port, error);
}

static bool names_list(const char *operand)
{
    struct stat status;
    return !strstr(operand, "://") && (av_match_ext(operand, "csv,tsv,txt,xls,xlsx,ods") ||
                                       (stat(operand, &status) == 0 && S_ISREG(status.st_mode)));
}

static bool read_list(const char *path, const char *encoding, const struct candidate *common,
                      struct camera_list *list, struct error *error)
{
    if (candidate_key(common, "name") || candidate_key(common, "record_url"))
        return error_set(error, ERROR_INVALID,
                         "each camera of a list has its name and record_url in its row");
    if (!camera_list_read(path, encoding, common, list, error))
        return false;
    if (list->unused_columns[0])
        fprintf(stderr, "%s: these columns are not used: %s\n", path, list->unused_columns);
    return true;
}

/* As a list of one. */
static bool read_address(const char *address, const struct candidate *common,
                         struct camera_list *list, struct error *error)
{
    struct candidate *only = list->items = calloc(1, sizeof *only);
    if (!only)
        return error_no_memory(error);
    list->count = 1;
    if (!candidate_copy(only, common, error) || !candidate_set_address(only, address, error))
        return false;
    return !only->is_stream || !(only->channel || only->rtsp_port) ||
           error_set(error, ERROR_INVALID,
                     "--channel and --rtsp-port are for a host; a stream's URL has its own");
}

static bool read_candidates(const struct arguments *arguments, struct camera_list *list,
                            struct error *error)
{
    const char *operand = arguments->operands[0], *encoding = argument_value(arguments, "encoding");
    struct candidate common = {0};
    bool read = read_options(arguments, &common, error) &&
                (names_list(operand) ? read_list(operand, encoding, &common, list, error)
                                     : read_address(operand, &common, list, error));
    candidate_clear(&common);
    return read;
}

static bool open_folder(const struct arguments *arguments, struct add_job *job, struct error *error)
{
    const char *path = argument_value(arguments, "config");
    struct config *config = &job->config;
    if (config_load(path ? path : CONFIG_DEFAULT_PATH, config))
        return camera_folder_open(&job->adding.folder, config, error);
    /* With a broken default password, a probe could lock the camera's account. */
    const struct problems *problems =
        config->problems.errors ? &config->problems : &config->folder_problems;
    bool unreadable = access(config->path, R_OK) != 0;
    return error_set(error, ERROR_INVALID, "%s%s", problems->first.message,
                     unreadable ? "; run this with sudo, or name another vigil.conf with --config"
                                : "");
}

static const char *username_of(const struct add_job *job, const struct candidate *candidate)
{
    const char *own = candidate_key(candidate, "username");
    return own ? own : job->config.camera_defaults.username;
}

/* The password in vigil.conf goes only with the username there. */
static bool has_password(const struct add_job *job, const struct candidate *candidate)
{
    const struct camera_settings *defaults = &job->config.camera_defaults;
    return candidate_key(candidate, "password") ||
           (defaults->password[0] && strcmp(username_of(job, candidate), defaults->username) == 0);
}

static bool same_device(const struct candidate *a, const struct candidate *b)
{
    return av_strcasecmp(a->address.host, b->address.host) == 0 &&
           a->address.port == b->address.port;
}

static enum login_outcome try_one(struct add_job *job, struct candidate *candidate)
{
    bool named = username_of(job, candidate)[0];
    /* An empty login in the query would count as a wrong one. */
    if ((named || strstr(candidate->address.path, "{password}")) && !has_password(job, candidate))
        return LOGIN_MISSING;
    if (!named && has_password(job, candidate))
        candidate_set_key(candidate, "username", USUAL_USERNAME, NULL);
    return adding_try(&job->adding, candidate);
}

/* The rows of one device go in turn, so that none follows a refused login. */
static void try_device(void *context, int first)
{
    struct add_job *job = context;
    struct candidate *items = job->list.items;
    for (int i = 0; i < first; i++)
        if (same_device(&items[i], &items[first]))
            return;
    bool refused = false;
    for (int i = first; i < job->list.count; i++) {
        if (!same_device(&items[i], &items[first]))
            continue;
        enum login_outcome outcome = LOGIN_FINE;
        if (job->pending[i] && !refused)
            outcome = try_one(job, &items[i]);
        job->pending[i] = job->pending[i] && (refused || outcome == LOGIN_MISSING);
        refused |= outcome == LOGIN_REFUSED;
    }
    for (int i = first; refused && i < job->list.count; i++) {
        if (!same_device(&items[i], &items[first]) || !job->pending[i])
            continue;
        job->pending[i] = false;
        adding_fail(&job->adding, &items[i],
                    "not tried, as this device has just refused a login and may lock the account");
    }
}

/* One login for all that still need one. */
static bool ask_login(struct add_job *job, struct error *error)
{
    const struct candidate *first = NULL;
    int count = 0;
    bool nameless = false;
    for (int i = job->list.count; i-- > 0;) {
        first = job->pending[i] ? &job->list.items[i] : first;
        count += job->pending[i];
        nameless |= job->pending[i] && !username_of(job, first)[0];
    }
    if (!first)
        return true;
    char whom[CONFIG_TEXT_SIZE + 32], question[sizeof whom + 32];
    char username[CONFIG_TEXT_SIZE] = "", password[CONFIG_TEXT_SIZE];
    snprintf(whom, sizeof whom, count > 1 ? "%s and %d more" : "%s", first->address.host,
             count - 1);
    snprintf(question, sizeof question, "Username for %s [" USUAL_USERNAME "]: ", whom);
    bool answered = !nameless || !isatty(STDIN_FILENO) || prompt_line(question, false, username);
    snprintf(question, sizeof question, "Password for %s: ", whom);
    if (!answered || !prompt_line(question, true, password))
        return error_set(error, ERROR_INVALID,
                         "it needs a login; give --user, and a password of at most %d bytes on the "
                         "standard input or with --password-file",
                         CONFIG_TEXT_SIZE - 1);
    for (int i = 0; i < job->list.count; i++) {
        struct candidate *candidate = &job->list.items[i];
        if (job->pending[i] && (!candidate_set_key(candidate, "password", password, error) ||
                                (username[0] && !username_of(job, candidate)[0] &&
                                 !candidate_set_key(candidate, "username", username, error))))
            return false;
    }
    return true;
}

static enum exit_status add_all(struct add_job *job)
{
    log_set_level(LOG_LEVEL_ERROR); /* the outcomes are printed, so the log would repeat them */
    onvif_init();
    int count = job->list.count;
    memset(job->pending, true, sizeof job->pending);
    parallel_for(count, try_device, job);
    struct error error = {.message = "it needs a login"};
    if (ask_login(job, &error))
        parallel_for(count, try_device, job);
    for (int i = 0; i < count; i++)
        if (job->pending[i])
            adding_fail(&job->adding, &job->list.items[i], error.message);

    int added = job->adding.added, present = job->adding.present, failed = job->adding.failed;
    if (added + present + failed > 1)
        printf("%d added, %d there already, %d failed\n", added, present, failed);
    /* A list may be given again once its failed rows are mended. */
    bool listed = job->list.items[0].row;
    return failed || (!added && !listed) ? EXIT_FAILED : EXIT_DONE;
}

static enum exit_status run(const struct arguments *arguments)
{
    static struct add_job job;
    struct error error;
    bool ready = arguments_conceal_urls(arguments, &error) &&
                 read_candidates(arguments, &job.list, &error) &&
                 open_folder(arguments, &job, &error);
    enum exit_status status = ready ? add_all(&job) : command_fail(&error);
    camera_folder_close(&job.adding.folder);
    camera_list_free(&job.list);
    config_free(&job.config);
    return status;
}

const struct command add_command = {
    .name = "add",
    .operands = "HOST[:PORT]|URL|LIST.csv",
    .summary = "Find a camera's streams, try them and write its file",
    .details = "A host is asked over ONVIF, and each channel of a recorder becomes a camera. A "
               "list has a\n"
               "header such as address,name,username,password. A password that is needed is asked "
               "for, or\n"
               "read from the standard input. No file is ever overwritten.",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const struct command_option[]){
            {"name", "NAME", .help = "what to call it (its host)"},
            {"user", "USERNAME", .help = "the camera's login (" USUAL_USERNAME ")"},
            {"password-file", "FILE", .help = "a file whose one line is the password"},
            {"channel", "NUMBER", .help = "only this channel of a recorder, from 1"},
            {"rtsp-port", "PORT", .help = "in place of the one it names, as behind a router"},
            {"record-url", "URL", .help = "the large stream, beside the URL of a small one"},
            SET_OPTION,
            {"encoding", "NAME", .help = "of a list, such as windows-1252 (UTF-8 or UTF-16)"},
            {"config", "FILE", .help = "the main file (" CONFIG_DEFAULT_PATH ")"},
            {0},
        },
    .run = run,
};
