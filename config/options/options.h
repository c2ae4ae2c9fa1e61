/* The table of options. It drives parsing, defaults, comparison, rewriting and the reference. */
#pragma once

#include "base/text.h"
#include "config/targets.h"

#include <stdio.h>

enum section {
    SECTION_DAEMON,
    SECTION_HTTP,
    SECTION_STORAGE,
    SECTION_CLASSIFIER,
    SECTION_MQTT,
    SECTION_WEBHOOK, /* these two are in the order of enum target_kind */
    SECTION_EMAIL,
    SECTION_CAMERA,
    SECTION_ZONE, /* the last four are in the order of enum rule_kind */
    SECTION_LINE,
    SECTION_IGNORE,
    SECTION_PRIVACY,
    SECTION_COUNT,
};

/* Sets of sections. Those of one set are stored in the same struct. */
enum {
    IN_DAEMON_SETTINGS = (1 << SECTION_WEBHOOK) - 1,
    IN_WEBHOOK = 1 << SECTION_WEBHOOK,
    IN_EMAIL = 1 << SECTION_EMAIL,
    IN_TARGETS = IN_WEBHOOK | IN_EMAIL,
    IN_CAMERA = 1 << SECTION_CAMERA,
    IN_ZONE = 1 << SECTION_ZONE,
    IN_LINE = 1 << SECTION_LINE,
    IN_RULES = IN_ZONE | IN_LINE | 1 << SECTION_IGNORE | 1 << SECTION_PRIVACY,
};

enum option_type {
    OPTION_SWITCH,  /* bool */
    OPTION_CHOICE,  /* an enum */
    OPTION_SET,     /* unsigned, with a bit for each choice; the word `all` is 0 */
    OPTION_INTEGER, /* int */
    OPTION_SIZE,    /* int64_t */
    OPTION_NUMBER,  /* this and the next four: double */
    OPTION_ASPECT,
    OPTION_SHARE,
    OPTION_LENGTH,
    OPTION_DURATION,
    OPTION_POINTS,   /* struct polygon */
    OPTION_SCHEDULE, /* struct schedule */
    OPTION_LISTEN,   /* struct listen_address */
    OPTION_LOCATION, /* struct location */
    OPTION_TEXT,     /* this and the rest: an array of char */
    OPTION_TOPIC,
    OPTION_LABEL, /* shown to people, so it must be UTF-8 */
    OPTION_PATH,
    OPTION_URL,
    OPTION_BASE_URL,
    OPTION_PATTERNS, /* this and the next four are lists */
    OPTION_CAMERAS,
    OPTION_TAGS,
    OPTION_NETWORKS,
    OPTION_MAILBOXES,
    OPTION_TEMPLATE, /* names a file, and holds its text */
    OPTION_HEADER,   /* this and the next may be repeated, and add to one list */
    OPTION_HEADER_FILE,
    OPTION_SECRET,
    OPTION_SECRET_FILE, /* shares its field with the secret that it reads */
};

enum option_flag {
    OPTION_SOURCE = 1,             /* a change needs a new connection */
    OPTION_NEEDS_UNIT = 2,         /* a bare number could mean days as well as seconds */
    OPTION_OFF = 4,                /* "off" is stored as 0 */
    OPTION_AUTO = 8,               /* "auto" is stored as -1 */
    OPTION_OR_FILE = 16,           /* a URL may be a file's path instead */
    OPTION_OR_DIRECTION_NAME = 32, /* another word goes to rule.crossing_name */
};

struct config_option {
    const char *key;
    size_t offset, size;
    unsigned sections;
    enum option_type type;
    unsigned flags;
    int choice_count;
    const char *const *choices; /* or a URL's schemes */
    double low, high;
    const char *initial; /* the default, as it would be typed; NULL leaves the field empty */
    const char *when_on; /* what "on" stands for, if it is allowed */
    const char *all;     /* the word for a whole set */
    const char *help;
};

enum {
    OPTIONS_MAX = 128
};

/* Ends with an empty entry. */
extern const struct config_option config_options[];
extern const char *const section_names[SECTION_COUNT];

#define EACH_OPTION(option, set)                                                           \
    for (const struct config_option *(option) = config_options; (option)->key; (option)++) \
        if ((option)->sections & (set))

static inline enum section section_of_rule(enum rule_kind kind)
{
    return SECTION_ZONE + kind;
}

static inline enum section section_of_target(enum target_kind kind)
{
    return SECTION_WEBHOOK + kind;
}

/* These two look among a set of sections, and on failure name the nearest valid word. */
bool section_find(struct span word, unsigned sections, enum section *out, struct error *error);
const struct config_option *option_find(enum section section, struct span key, struct error *error);
/* For a key that may be a stray piece of a secret, which the error must not repeat. */
const struct config_option *option_find_in_file(enum section section, struct span key,
                                                struct error *error);

/* Stores `text` in the option's field of `base`, which stays as it was on failure. Paths are
 * relative to the file `origin`, which may be NULL. The message starts with the key. */
bool option_parse(const struct config_option *option, const char *text, const char *origin,
                  void *base, struct error *error);

static inline bool option_is_list(const struct config_option *option)
{
    return option->type >= OPTION_PATTERNS && option->type <= OPTION_MAILBOXES;
}

/* Whether its value is, or may hold, an address, a login or a key. */
static inline bool option_is_secret(const struct config_option *option)
{
    return option->type == OPTION_TEXT || option->type == OPTION_URL ||
           option->type >= OPTION_TEMPLATE;
}

/* Writes a value that option_parse() reads back exactly. Not for secrets. */
void option_format(const struct config_option *option, const void *base, char *text, size_t size);

/* The values that it takes, in words: "a number from 1 to 10". */
void option_describe(const struct config_option *option, char *text, size_t size);

bool option_equal(const struct config_option *option, const void *a, const void *b);
/* Of those options in a set of sections that have all the `flags`. */
bool options_equal(unsigned sections, unsigned flags, const void *a, const void *b);

/* Zeroes `base`, and gives each option of those sections its default. */
void options_set_defaults(unsigned sections, void *base, size_t size);

/* Every option, as Markdown tables. */
void options_write_reference(FILE *out);
