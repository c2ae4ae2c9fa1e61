#include "config/files/rule_edit.h"

#include "base/file.h"
#include "config/files/document.h"
#include "config/files/rule_text.h"
#include "config/options/checks.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Requests take turns, so that edits of different rules in one file all succeed. */
static pthread_mutex_t edit_lock = PTHREAD_MUTEX_INITIALIZER;

struct rule_file {
    char *text;
    const struct rule *rule; /* the target, in `camera`; NULL when it is not there */
    struct camera_settings camera;
};

void rule_etag(const struct rule *rule, char etag[RULE_ETAG_SIZE])
{
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    EACH_OPTION (option, 1U << section_of_rule(rule->kind)) {
        const unsigned char *field = (const unsigned char *)rule + option->offset;
        size_t size = option->type >= OPTION_TEXT ? strlen((const char *)field) + 1 : option->size;
        for (size_t i = 0; i < size; i++)
            hash = (hash ^ field[i]) * 0x100000001b3;
    }
    snprintf(etag, RULE_ETAG_SIZE, "\"%016" PRIx64 "\"", hash);
}

int rule_describe(const struct rule *rule, struct rule_value values[RULE_MAX_VALUES])
{
    int count = 0;
    EACH_OPTION (option, 1U << section_of_rule(rule->kind)) {
        if (option->type == OPTION_POINTS)
            continue;
        const void *field = (const char *)rule + option->offset;
        struct rule_value *value = &values[count++];
        *value = (struct rule_value){.key = option->key, .type = RULE_VALUE_TEXT};
        option_format(option, rule, value->text, sizeof value->text);
        if (option->type == OPTION_SWITCH) {
            value->type = RULE_VALUE_SWITCH;
            value->number = *(const bool *)field;
        } else if (option->type >= OPTION_NUMBER && option->type <= OPTION_DURATION) {
            value->type = RULE_VALUE_NUMBER;
            value->number = *(const double *)field;
        }
    }
    return count;
}

static bool read_rules(const char *path, const char *text, struct camera_settings *camera,
                       struct error *error)
{
    struct problems problems = {0};
    camera->rule_count = 0;
    bool read = document_read(
        &(struct document){DOCUMENT_RULES, path, NULL, camera, &problems, NULL, NULL}, text);
    if (!read)
        error_set(error, ERROR_CONFLICT, "the camera's file must be corrected first: %s",
                  problems.first.message);
    problems_clear(&problems);
    return read;
}

static bool check_preconditions(const struct rule_target *target, const struct rule *rule,
                                struct error *error)
{
    if (rule && target->only_if_new)
        return error_set(error, ERROR_STALE, "a rule of this name exists already");
    if (!target->if_match)
        return true;
    if (!rule)
        return error_set(error, ERROR_STALE, "the rule is not in the camera's file any more");
    char etag[RULE_ETAG_SIZE];
    rule_etag(rule, etag);
    /* The header may list several tags, and people leave off the quotes. */
    etag[RULE_ETAG_SIZE - 2] = '\0';
    if (span_is(span_trim(span_of(target->if_match)), "*") || strstr(target->if_match, etag + 1))
        return true;
    return error_set(error, ERROR_STALE, "the rule has changed since it was read; read it again");
}

static void close_file(struct rule_file *file)
{
    if (file)
        free(file->text);
    free(file);
}

static bool fill_file(struct rule_file *file, const struct rule_target *target, bool must_exist,
                      struct error *error)
{
    struct error cause;
    file->text = file_read(target->path, &cause);
    if (!file->text)
        return error_set(error, cause.kind == ERROR_UNAVAILABLE ? cause.kind : ERROR_CONFLICT,
                         "%s: %s", target->path, cause.message);
    if (!read_rules(target->path, file->text, &file->camera, error))
        return false;
    const struct rule *rule = camera_settings_rule(&file->camera, target->name);
    file->rule = rule && rule->kind == target->kind ? rule : NULL;
    if (must_exist && !file->rule)
        return error_set(error, ERROR_NOT_FOUND, "this camera has no [%s %s]",
                         rule_kind_names[target->kind], target->name);
    return check_preconditions(target, file->rule, error);
}

static struct rule_file *open_file(const struct rule_target *target, bool must_exist,
                                   struct error *error)
{
    if (!name_check(target->name, error))
        return NULL;
    struct rule_file *file = calloc(1, sizeof *file);
    if (!file)
        error_no_memory(error);
    else if (fill_file(file, target, must_exist, error))
        return file;
    close_file(file);
    return NULL;
}

/* Takes over `text`, and reads it back first: no edit may leave a file that does not load. */
static bool save(struct rule_file *file, const char *path, char *text, struct error *error)
{
    if (!text)
        return error_no_memory(error);
    bool saved = strcmp(text, file->text) == 0 || (read_rules(path, text, &file->camera, error) &&
                                                   file_replace(path, file->text, text, error));
    free(text);
    return saved;
}

static bool check_quotable(const struct config_option *option, const char *value,
                           struct error *error)
{
    AVBPrint unused;
    av_bprint_init(&unused, 0, AV_BPRINT_SIZE_COUNT_ONLY);
    return option->type != OPTION_LABEL ||
           ini_append_value(&unused, value, option_comments(option)) ||
           error_set(error, ERROR_INVALID, "%s: no quotes can hold it, as it has every kind",
                     option->key);
}

bool rule_apply_fields(const struct rule_target *target, const struct rule_field *fields, int count,
                       struct rule *rule, struct error *error)
{
    rule->crossing_name[0] = '\0'; /* the same crossings count, whatever they are called now */
    for (int i = 0; i < count; i++) {
        const struct config_option *option =
            option_find(section_of_rule(rule->kind), span_of(fields[i].key), error);
        if (!option)
            return false;
        const char *value = fields[i].value ? fields[i].value : option->initial;
        value = value ? value : "";
        if (!check_quotable(option, value, error) ||
            !option_parse(option, value, NULL, rule, error))
            return false;
    }
    return !check_rule(rule, error) &&
           !check_rule_distance(rule, target->measures_distance, error) &&
           !check_schedule(&rule->schedule, target->has_location, error);
}

static bool rename_rule(const struct rule_file *file, const char *name, struct rule *rule,
                        struct error *error)
{
    if (!check_rule_name(&file->camera, name, error))
        return error_prefix(error, "name");
    return span_copy(span_of(name), rule->name, sizeof rule->name);
}

static bool put(struct rule_file *file, const struct rule_target *target,
                const struct rule_field *fields, int count, struct rule *out, struct error *error)
{
    const struct rule *start = file->rule;
    if (!start)
        start = camera_settings_add_rule(&file->camera, target->kind, target->name, error);
    if (!start)
        return false;
    *out = *start;
    return (!target->new_name || rename_rule(file, target->new_name, out, error)) &&
           rule_apply_fields(target, fields, count, out, error) &&
           save(file, target->path, rule_text_put(file->text, file->rule, out), error);
}

bool rule_file_put(const struct rule_target *target, const struct rule_field *fields, int count,
                   struct rule *out, bool *created, struct error *error)
{
    pthread_mutex_lock(&edit_lock);
    struct rule_file *file = open_file(target, target->new_name, error);
    *created = file && !file->rule;
    bool done = file && put(file, target, fields, count, out, error);
    close_file(file);
    pthread_mutex_unlock(&edit_lock);
    return done;
}

bool rule_file_delete(const struct rule_target *target, struct error *error)
{
    pthread_mutex_lock(&edit_lock);
    struct rule_file *file = open_file(target, true, error);
    bool done = file && save(file, target->path, rule_text_delete(file->text, file->rule), error);
    close_file(file);
    pthread_mutex_unlock(&edit_lock);
    return done;
}
