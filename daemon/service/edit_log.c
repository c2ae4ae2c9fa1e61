#include "daemon/service/edit_log.h"

#include "api/json/audit.h"
#include "daemon/service/description.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Like TOKEN_FILE_NAME, it is no valid name of a camera. */
static const char MAIN_FILE[] = "vigil.conf";

static void recall_file(void *files, const char *file, const char *settings)
{
    json_object_set_new(files, file, json_loads(settings, 0, NULL));
}

void edit_log_open(struct edit_log *log, struct store *store)
{
    *log = (struct edit_log){.store = store, .files = json_object()};
    log->silent = !store_read_audited(store, recall_file, log->files, NULL) ||
                  !json_object_get(log->files, MAIN_FILE);
}

void edit_log_close(struct edit_log *log)
{
    json_decref(log->files);
}

/* One file's sections, as they were and as they are. Either may be NULL. */
struct revision {
    const char *file;
    json_t *before, *after;
};

static bool has_rule(json_t *sections, const char *rule)
{
    for (int kind = 0; kind < RULE_KIND_COUNT; kind++) {
        char section[2 * NAME_SIZE];
        snprintf(section, sizeof section, "%s %s", rule_kind_names[kind], rule);
        if (json_object_get(sections, section))
            return true;
    }
    return false;
}

static bool is_authors(const struct rule_author *author, const struct revision *revision,
                       const char *section)
{
    const char *blank = strchr(section, ' ');
    if (!blank || strcmp(author->camera, revision->file) != 0)
        return false;
    bool is_new_name = !json_object_get(revision->before, section) &&
                       has_rule(revision->before, author->rule) &&
                       !has_rule(revision->after, author->rule);
    return is_new_name || strcmp(blank + 1, author->rule) == 0;
}

static const char *noun_of(const char *file, const char *section)
{
    if (name_check(file, NULL))
        return strchr(section, ' ') ? "rule" : strcmp(section, "camera") ? "settings" : "camera";
    return strcmp(file, MAIN_FILE) == 0 ? "settings" : "token";
}

static void log_section(struct edit_log *log, const struct revision *revision, const char *section)
{
    json_t *old = json_object_get(revision->before, section);
    json_t *new = json_object_get(revision->after, section), *before, *after;
    if (!description_compare(old, new, &before, &after))
        return;
    char action[32];
    const char *noun = noun_of(revision->file, section);
    snprintf(action, sizeof action, "%s.%s", noun, !old ? "add" : new ? "change" : "remove");
    struct audit_entry entry = {.actor.via = "file",
                                .action = action,
                                .camera = name_check(revision->file, NULL) ? revision->file : NULL,
                                .subject = strcmp(noun, "camera") ? section : NULL};
    if (is_authors(&log->author, revision, section))
        entry.actor = log->author.actor;
    struct history_service history = store_history(log->store);
    audit_record(&history, entry, before, after);
}

static void log_revision(struct edit_log *log, const struct revision *revision)
{
    const char *section;
    json_t *values;
    json_object_foreach(revision->before, section, values)
    {
        if (!json_object_get(revision->after, section))
            log_section(log, revision, section);
    }
    json_object_foreach(revision->after, section, values)
    {
        log_section(log, revision, section);
    }
}

/* Takes over `sections`. Without memory for them, the next reading finds the change. */
static void revise(struct edit_log *log, const char *file, json_t *sections)
{
    json_t *before = json_object_get(log->files, file);
    if (!sections || json_equal(before, sections)) {
        json_decref(sections);
        return;
    }
    if (!log->silent)
        log_revision(log, &(struct revision){file, before, sections});
    json_t *stored = description_for_disk(sections);
    char *text = json_print(json_equal(before, stored) ? NULL : json_incref(stored));
    if (text)
        store_save_audited(log->store, file, text);
    free(text);
    json_decref(stored);
    json_object_set_new(log->files, file, sections);
}

void edit_log_main(struct edit_log *log, const struct config *config)
{
    revise(log, MAIN_FILE, describe_main_file(config));
}

void edit_log_tokens(struct edit_log *log, const struct token_list *tokens)
{
    revise(log, TOKEN_FILE_NAME, describe_tokens(tokens));
}

void edit_log_camera(struct edit_log *log, const struct camera_settings *settings)
{
    revise(log, settings->name, describe_camera(settings));
}

void edit_log_keep_cameras(struct edit_log *log, const struct camera_set *cameras)
{
    const char *file;
    json_t *sections;
    void *next;
    json_object_foreach_safe(log->files, next, file, sections)
    {
        if (!name_check(file, NULL) || camera_set_has(cameras, file))
            continue;
        log_revision(log, &(struct revision){file, sections, NULL});
        store_save_audited(log->store, file, "");
        json_object_del(log->files, file);
    }
}
