#include "config/targets.h"

#include "config/files/template.h"
#include "config/options/checks.h"

#include <stdlib.h>
#include <string.h>

struct target_settings *target_list_add(struct target_list *list, enum target_kind kind,
                                        const char *name, struct error *error)
{
    char whole[TARGET_NAME_SIZE];
    snprintf(whole, sizeof whole, "%s%s%s", section_names[section_of_target(kind)],
             name[0] ? " " : "", name);
    const struct target_settings *taken = target_list_find(list, whole);
    struct target_settings *items = NULL;
    if (taken)
        error_set(error, ERROR_CONFLICT, "line %d already has [%s]; each needs its own name",
                  taken->line, whole);
    else if (list->count == TARGETS_MAX)
        error_set(error, ERROR_TOO_LARGE, "there can be at most %d webhook and email sections",
                  TARGETS_MAX);
    else if (!(items = realloc(list->items, (list->count + 1) * sizeof *items)))
        error_no_memory(error);
    if (!items)
        return NULL;
    list->items = items;
    struct target_settings *target = &items[list->count++];
    options_set_defaults(IN_TARGETS, target, sizeof *target);
    target->kind = kind;
    memcpy(target->name, whole, sizeof whole);
    return target;
}

struct target_settings *target_list_find(const struct target_list *list, const char *name)
{
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    return NULL;
}

bool target_settings_equal(const struct target_settings *a, const struct target_settings *b)
{
    return strcmp(a->name, b->name) == 0 && options_equal(IN_TARGETS, 0, a, b);
}

static const char *check_template(const struct target_settings *target, struct error *error)
{
    if (target->format != FORMAT_TEMPLATE && (target->template[0] || target->content_type[0]))
        return blame(target->template[0] ? "template" : "content_type",
                     "this needs format = template", error);
    if (target->format != FORMAT_TEMPLATE)
        return NULL;
    if (!target->template[0])
        return blame("template", "format = template needs this key", error);
    enum template_syntax syntax = template_syntax_of(target->content_type);
    if (syntax == SYNTAX_UNKNOWN)
        return blame("content_type",
                     "a template needs a type that vigil can escape for: application/json, "
                     "text/xml, text/html, text/plain, application/x-www-form-urlencoded or "
                     "multipart/form-data",
                     error);
    if (syntax == SYNTAX_PARTS && target->secret[0])
        return blame("content_type", "a multipart form cannot be signed; remove secret", error);
    struct error cause;
    return template_check(target->template, syntax, &cause)
               ? NULL
               : blame("template", cause.message, error);
}

static const char *check_email(const struct target_settings *target, struct error *error)
{
    if (!target->to[0] || !target->from[0])
        return blame(target->to[0] ? "from" : "to", "this key is required", error);
    if (strchr(target->from, '\n')[1])
        return blame("from", "expected one address", error);
    if (target->password[0] && !target->username[0])
        return blame("username", "a password needs this key as well", error);
    return NULL;
}

const char *target_check(const struct target_settings *target, struct error *error)
{
    if (!target->url[0] && strcmp(target->name, section_names[SECTION_WEBHOOK]) != 0)
        return blame("url", "this key is required", error);
    return target->kind == TARGET_EMAIL ? check_email(target, error)
                                        : check_template(target, error);
}

enum send_choice target_sends(const struct target_settings *target)
{
    if (target->filter.send != SEND_AUTO)
        return target->filter.send;
    return target->kind == TARGET_EMAIL || target->format == FORMAT_NTFY ? SEND_VISITS : SEND_ALL;
}
