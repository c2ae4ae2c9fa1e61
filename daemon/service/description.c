#include "daemon/service/description.h"

#include "api/http/tokens.h"
#include "config/options/options.h"
#include "config/values/lists.h"

#include <stdio.h>

enum {
    VALUE_SIZE = 4096
};

/* A list, which no other value is. It is empty once it has been on disk. */
static json_t *secret_json(const char *secret)
{
    char digest[TOKEN_HASH_SIZE];
    if (!secret[0])
        return json_null();
    return token_hash(secret, digest, NULL) ? json_pack("[s]", digest) : NULL;
}

static json_t *value_json(const struct config_option *option, const void *base)
{
    if (option_is_secret(option))
        return secret_json((const char *)base + option->offset);
    char text[VALUE_SIZE];
    option_format(option, base, text, sizeof text);
    return json_text(text);
}

static json_t *section_json(enum section section, const void *base)
{
    json_t *json = json_object();
    EACH_OPTION (option, 1U << section)
        if (option->type != OPTION_SECRET_FILE && option->type != OPTION_HEADER_FILE)
            json_put(&json, option->key, value_json(option, base));
    return json;
}

json_t *describe_main_file(const struct config *config)
{
    json_t *json = json_object();
    for (enum section section = 0; IN_DAEMON_SETTINGS >> section; section++)
        json_put(&json, section_names[section], section_json(section, &config->daemon));
    json_put(&json, section_names[SECTION_CAMERA],
             section_json(SECTION_CAMERA, &config->camera_defaults));
    for (int i = 0; i < config->targets.count; i++) {
        const struct target_settings *target = &config->targets.items[i];
        json_put(&json, target->name, section_json(section_of_target(target->kind), target));
    }
    return json;
}

json_t *describe_camera(const struct camera_settings *settings)
{
    json_t *json = json_object();
    json_put(&json, section_names[SECTION_CAMERA], section_json(SECTION_CAMERA, settings));
    for (int i = 0; i < settings->rule_count; i++) {
        const struct rule *rule = &settings->rules[i];
        char name[2 * NAME_SIZE];
        snprintf(name, sizeof name, "%s %s", rule_kind_names[rule->kind], rule->name);
        json_put(&json, name, section_json(section_of_rule(rule->kind), rule));
    }
    return json;
}

json_t *describe_tokens(const struct token_list *tokens)
{
    json_t *json = json_object();
    for (int i = 0; i < tokens->count; i++) {
        const struct named_token *token = &tokens->items[i];
        char cameras[VALUE_SIZE], id[TOKEN_ID_SIZE];
        list_format(token->cameras, cameras, sizeof cameras);
        av_strlcpy(id, token->hash, sizeof id);
        json_put(&json, token->name,
                 json_pack("{ss so ss}", "role", role_names[token->role], "cameras",
                           json_text(cameras), "id", id));
    }
    return json;
}

json_t *description_for_disk(json_t *sections)
{
    json_t *copy = json_deep_copy(sections), *section, *value;
    const char *name, *key;
    json_object_foreach(copy, name, section)
    {
        json_object_foreach(section, key, value)
        {
            json_array_clear(value);
        }
    }
    return copy;
}

static bool same_value(json_t *old, json_t *new)
{
    /* An option that only one of them has came or went with an upgrade. */
    if (!old || !new)
        return true;
    return json_is_array(old) && !json_array_size(old) ? json_is_array(new) : json_equal(old, new);
}

static json_t *shown_json(json_t *value)
{
    return json_is_array(value) ? json_string("(hidden)") : json_incref(value);
}

bool description_compare(json_t *old, json_t *new, json_t **before, json_t **after)
{
    *before = old ? json_object() : NULL;
    *after = new ? json_object() : NULL;
    json_t *present = new ? new : old, *value;
    const char *key;
    bool differ = false;
    json_object_foreach(present, key, value)
    {
        if (old && new ? same_value(json_object_get(old, key), value) : json_is_null(value))
            continue;
        differ = true;
        json_put(before, key, shown_json(json_object_get(old, key)));
        json_put(after, key, shown_json(json_object_get(new, key)));
    }
    if (!differ) {
        json_decref(*before);
        json_decref(*after);
    }
    return differ;
}
