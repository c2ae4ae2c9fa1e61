/* The settings of [webhook NAME] and [email NAME]: where alerts go, and which. */
#pragma once

#include "base/records.h"
#include "config/settings.h"

enum {
    TARGET_LIST_SIZE = 2048,
    TARGET_TEMPLATE_SIZE = 16384,
};

enum target_kind {
    TARGET_WEBHOOK,
    TARGET_EMAIL,
};

enum webhook_format {
    FORMAT_JSON,
    FORMAT_NTFY,
    FORMAT_TEMPLATE,
};

enum send_choice {
    SEND_AUTO,
    SEND_VISITS,
    SEND_STARTS,
    SEND_ALL,
};

enum starttls_choice {
    STARTTLS_AUTO,
    STARTTLS_ON,
    STARTTLS_OFF,
};

/* Lists are as config/values/lists.h leaves them. In a set, bit i stands for value i of an enum,
 * and none for any. */
struct filter_settings {
    char cameras[CAMERA_LIST_SIZE], rules[TARGET_LIST_SIZE]; /* empty: any */
    unsigned types, classes, armed;
    struct schedule schedule;
    double cooldown_s; /* 0: none */
    enum send_choice send;
};

struct target_settings {
    enum target_kind kind;
    char name[TARGET_NAME_SIZE]; /* its header's text: "webhook", "email office" */
    int line;                    /* of that header */
    char url[CONFIG_URL_SIZE];   /* may hold secrets; empty: off */
    char ca_file[CONFIG_PATH_SIZE];
    bool picture;
    struct filter_settings filter;

    /* Webhooks. */
    enum webhook_format format;
    char secret[CONFIG_TEXT_SIZE];
    char headers[TARGET_LIST_SIZE];
    char content_type[CONFIG_TEXT_SIZE];
    char template[TARGET_TEMPLATE_SIZE]; /* the file's text */

    /* Mail. */
    char from[CONFIG_TEXT_SIZE], to[TARGET_LIST_SIZE];
    char username[CONFIG_TEXT_SIZE], password[CONFIG_TEXT_SIZE];
    enum starttls_choice starttls;
};

/* Starts zeroed; free `items` with free(). */
struct target_list {
    int count;
    struct target_settings *items;
};

/* Appends a target with every option at its default, which may move the others. `name` is that
 * in its header, and may be empty. */
struct target_settings *target_list_add(struct target_list *list, enum target_kind kind,
                                        const char *name, struct error *error);

/* NULL when there is none of that `name`, such as "email office". */
struct target_settings *target_list_find(const struct target_list *list, const char *name);

bool target_settings_equal(const struct target_settings *a, const struct target_settings *b);

/* What must hold between its options. Returns NULL, or the key to blame. */
const char *target_check(const struct target_settings *target, struct error *error);

/* Its `send`, which is never SEND_AUTO here. */
enum send_choice target_sends(const struct target_settings *target);
