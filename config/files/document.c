#include "config/files/document.h"

#include "base/file.h"
#include "config/options/checks.h"
#include "config/values/values.h"

#include <libavutil/macros.h>

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum {
    VALUE_SIZE = 16384
};

struct document_reader {
    struct document document;
    enum section section;
    void *base;      /* where the section's keys go; NULL before the first header */
    bool skipping;   /* the header was wrong, so its keys mean nothing */
    bool in_privacy; /* under a header that is, or may be meant as, [privacy] */
    int header_line, errors_at_header;
    int camera_line;
    int rule_lines[RULES_PER_CAMERA];
    int option_lines[OPTIONS_MAX];  /* where each was set; 0: not in this file, or this rule */
    struct rule refused_rule;       /* takes the keys of a rule with a bad name, to check them */
    int webhook_lines[OPTIONS_MAX]; /* of [webhook], which may come in several pieces */
};

static void complain(struct document_reader *reader, int line, const char *message)
{
    problems_error(reader->document.problems, reader->document.path, line, "%s", message);
}

static void warn(struct document_reader *reader, int line, const char *message)
{
    problems_warning(reader->document.problems, reader->document.path, line, message);
}

static int line_of(const struct document_reader *reader, enum section section, const char *key,
                   int fallback)
{
    int line = reader->option_lines[option_find(section, span_of(key), NULL) - config_options];
    return line ? line : fallback;
}

static bool is_plain_webhook(const struct target_settings *target)
{
    return strcmp(target->name, section_names[SECTION_WEBHOOK]) == 0;
}

static void end_section(struct document_reader *reader)
{
    bool rule = reader->base && IN_RULES >> reader->section & 1;
    bool target = reader->base && IN_TARGETS >> reader->section & 1;
    /* After a mistake in a section, its checks would only repeat that mistake. */
    if ((rule || target) && reader->document.problems->errors == reader->errors_at_header) {
        struct error error;
        const char *key =
            rule ? check_rule(reader->base, &error) : target_check(reader->base, &error);
        if (key)
            complain(reader, line_of(reader, reader->section, key, reader->header_line),
                     error.message);
    }
    if (reader->in_privacy && reader->document.problems->errors > reader->errors_at_header)
        reader->document.problems->spoil_privacy = true;
    if (target && is_plain_webhook(reader->base))
        memcpy(reader->webhook_lines, reader->option_lines, sizeof reader->option_lines);
    EACH_OPTION (option, IN_RULES | IN_TARGETS)
        reader->option_lines[option - config_options] = 0;
    reader->base = NULL;
    reader->skipping = true;
}

static struct rule *begin_rule(struct document_reader *reader, const struct ini_line *line)
{
    struct camera_settings *camera = reader->document.camera;
    enum rule_kind kind = reader->section - SECTION_ZONE;
    char name[NAME_SIZE] = "";
    span_copy(line->rest, name, sizeof name);
    struct error error;
    struct rule *rule = camera_settings_add_rule(camera, kind, name, &error);
    if (rule) {
        reader->rule_lines[rule - camera->rules] = line->number;
        return rule;
    }
    if (error.kind == ERROR_INVALID)
        error_set(&error, ERROR_INVALID, "expected [%s NAME]; %s", rule_kind_names[kind],
                  error.message);
    complain(reader, line->number, error.message);
    rule_init(&reader->refused_rule, kind, "");
    return &reader->refused_rule;
}

static struct target_settings *begin_target(struct document_reader *reader,
                                            const struct ini_line *line)
{
    struct target_list *targets = reader->document.targets;
    const char *section = section_names[reader->section];
    bool named = span_length(line->rest) > 0;
    struct target_settings *target = named ? NULL : target_list_find(targets, section);
    if (target && is_plain_webhook(target)) {
        EACH_OPTION (option, IN_TARGETS)
            reader->option_lines[option - config_options] =
                reader->webhook_lines[option - config_options];
        return target;
    }
    char name[NAME_SIZE] = "";
    span_copy(line->rest, name, sizeof name);
    struct error error;
    if (named && !name_check(name, &error)) {
        problems_error(reader->document.problems, reader->document.path, line->number,
                       "expected [%s NAME]; %s", section, error.message);
        return NULL;
    }
    target = target_list_add(targets, reader->section - SECTION_WEBHOOK, name, &error);
    if (target)
        target->line = line->number;
    else
        complain(reader, line->number, error.message);
    return target;
}

static void read_header(struct document_reader *reader, const struct ini_line *line)
{
    const struct document *document = &reader->document;
    bool daemon = document->kind == DOCUMENT_DAEMON;
    unsigned allowed = IN_CAMERA | (daemon ? IN_DAEMON_SETTINGS | IN_TARGETS : IN_RULES);
    struct error error;
    reader->header_line = line->number;
    if (!section_find(line->word, allowed, &reader->section, &error)) {
        enum section other;
        if (section_find(line->word, ~allowed, &other, NULL))
            error_set(&error, ERROR_INVALID, "[%s] belongs in %s", section_names[other],
                      daemon ? "a camera's file, cameras.d/NAME.conf" : "vigil.conf");
        complain(reader, line->number, error.message);
        return;
    }
    if (reader->section >= SECTION_ZONE) {
        reader->base = begin_rule(reader, line);
    } else if (IN_TARGETS >> reader->section & 1) {
        reader->base = begin_target(reader, line);
    } else if (span_length(line->rest) > 0) {
        problems_error(document->problems, document->path, line->number, "[%s] takes no name%s",
                       section_names[reader->section],
                       reader->section == SECTION_CAMERA
                           ? "; a camera is named by its file, cameras.d/NAME.conf"
                           : "");
    } else if (reader->section != SECTION_CAMERA) {
        reader->base = document->daemon;
    } else if (document->kind != DOCUMENT_RULES) {
        reader->base = document->camera;
        reader->camera_line = line->number;
    }
}

enum ini_comments option_comments(const struct config_option *option)
{
    if (option->type == OPTION_POINTS || option->type == OPTION_SCHEDULE ||
        option->type == OPTION_SET || option_is_list(option))
        return INI_LIST;
    return option->type >= OPTION_TEXT ? INI_AFTER_BLANK : INI_ANYWHERE;
}

/* Whether a ';' comment after a list reads as more of that list. */
static bool continues_list(const struct config_option *option, struct span comment)
{
    struct ini_value more;
    char text[VALUE_SIZE];
    union {
        struct rule rule;
        struct target_settings target;
        struct daemon_settings daemon;
    } scratch;
    memset(&scratch, 0, sizeof scratch);
    return option_comments(option) == INI_LIST && comment.start < comment.end &&
           *comment.start == ';' &&
           ini_split_value(span_trim((struct span){comment.start + 1, comment.end}), INI_ANYWHERE,
                           &more, NULL) &&
           span_length(more.text) && span_copy(more.text, text, sizeof text) &&
           option_parse(option, text, NULL, &scratch, NULL);
}

/* A secret is literal. Quotes are refused, and a likely comment or trailing blank is warned of. */
static bool take_secret(struct document_reader *reader, const struct config_option *option,
                        const struct ini_line *line, struct error *error)
{
    if (ini_is_quoted(line->rest))
        return error_set(error, ERROR_INVALID,
                         "the value is literal, so it is unclear whether its quotes belong to it; "
                         "remove them, or if they do belong, use %s_file",
                         option->key);
    struct ini_value value;
    char message[256] = "";
    if (ini_split_value(line->rest, INI_AFTER_BLANK, &value, NULL) && span_length(value.comment) &&
        span_length(value.text))
        snprintf(message, sizeof message,
                 "%s is literal to the end of the line, so what looks like a comment is part of it",
                 option->key);
    else if (span_length(line->rest) && line->rest.end < line->ending.start)
        snprintf(message, sizeof message,
                 "blanks after the %s are left out; if they belong to it, use %s_file", option->key,
                 option->key);
    if (message[0])
        warn(reader, line->number, message);
    return true;
}

static bool take_value(struct document_reader *reader, const struct config_option *option,
                       const struct ini_line *line, char text[VALUE_SIZE], struct error *error)
{
    struct ini_value value = {.text = line->rest, .comment = span_of("")};
    if (option->type == OPTION_SECRET
            ? !take_secret(reader, option, line, error)
            : !ini_split_value(line->rest, option_comments(option), &value, error))
        return false;
    if (continues_list(option, value.comment))
        return error_set(error, ERROR_INVALID,
                         "a ';' after a blank starts a comment, but what follows reads as more of "
                         "the list; remove the blank, or start the comment with '#'");
    return span_copy(value.text, text, VALUE_SIZE) ||
           error_set(error, ERROR_TOO_LARGE, "the value is longer than %d bytes", VALUE_SIZE - 1);
}

/* Also refuses a secret next to its file, as they share a field. */
static bool check_unset(const struct document_reader *reader, const struct config_option *option,
                        struct error *error)
{
    if (option->type == OPTION_HEADER || option->type == OPTION_HEADER_FILE)
        return true;
    EACH_OPTION (other, 1U << reader->section) {
        int line = reader->option_lines[other - config_options];
        if (line && other->offset == option->offset)
            return error_set(error, ERROR_INVALID, "line %d already sets %s; keep one of the two",
                             line, other->key);
    }
    return true;
}

/* Certificates and keys. The storage folder is made, and cameras run without their model. */
static bool check_readable(const struct document_reader *reader, const struct config_option *option,
                           struct error *error)
{
    const char *path = (const char *)reader->base + option->offset;
    return option->type != OPTION_PATH || reader->section == SECTION_STORAGE ||
           reader->section == SECTION_CLASSIFIER || !path[0] || file_is_readable(path, error) ||
           error_prefix(error, option->key);
}

static void read_setting(struct document_reader *reader, const struct ini_line *line)
{
    const struct document *document = &reader->document;
    struct error error;
    const struct config_option *option = option_find_in_file(reader->section, line->word, &error);
    if (!option) {
        complain(reader, line->number, error.message);
        return;
    }
    char text[VALUE_SIZE];
    bool taken =
        check_unset(reader, option, &error) && take_value(reader, option, line, text, &error);
    reader->option_lines[option - config_options] = line->number;
    if (!taken)
        problems_error(document->problems, document->path, line->number, "%s: %s", option->key,
                       error.message);
    else if ((option->flags & OPTION_OR_FILE) && document->kind == DOCUMENT_DAEMON)
        problems_error(document->problems, document->path, line->number,
                       "%s: [camera] here holds defaults; each camera has its own file, "
                       "cameras.d/NAME.conf",
                       option->key);
    else if (option->type == OPTION_LABEL && document->kind == DOCUMENT_DAEMON)
        complain(reader, line->number,
                 "name: [camera] here holds defaults; a name belongs in its camera's file");
    else if (document->kind == DOCUMENT_SOURCELESS && (option->flags & OPTION_SOURCE) &&
             option->type >= OPTION_TEXT)
        return; /* trying a camera's rules needs no right to read its password */
    else if (!option_parse(option, text, document->path, reader->base, &error) ||
             !check_readable(reader, option, &error))
        complain(reader, line->number, error.message);
}

/* Also when it is misspelt, or has lost a bracket. No other section or key is that close. */
static bool looks_like_privacy(const struct ini_line *line)
{
    const char *text = line->whole.start;
    while (text < line->whole.end && !isalpha((unsigned char)*text))
        text++;
    struct span word = scan_letters(&text);
    const char *name = section_names[SECTION_PRIVACY];
    word.end = FFMIN(word.end, word.start + strlen(name));
    return line->kind != INI_COMMENT && word.start < line->whole.end &&
           span_distance(word, name) <= 2;
}

static void read_line(struct document_reader *reader, const struct ini_line *line)
{
    if (line->kind == INI_HEADER || line->kind == INI_BAD_HEADER) {
        end_section(reader);
        reader->errors_at_header = reader->document.problems->errors;
        reader->in_privacy = false;
    }
    reader->in_privacy |= looks_like_privacy(line);
    if (line->kind == INI_HEADER) {
        read_header(reader, line);
    } else if (line->kind == INI_BAD_HEADER) {
        complain(reader, line->number, "expected a header such as [camera], alone on its line");
    } else if (line->kind == INI_BAD_LINE) {
        complain(reader, line->number,
                 "expected KEY = VALUE, a [section] or a # comment; a value stays on one line");
    } else if (line->kind == INI_SETTING && reader->base) {
        read_setting(reader, line);
    } else if (line->kind == INI_SETTING && !reader->skipping) {
        complain(reader, line->number,
                 reader->document.kind == DOCUMENT_DAEMON
                     ? "a setting needs a header above it, such as [http]"
                     : "a setting needs a header above it, such as [camera]");
        reader->skipping = true;
    }
}

static bool is_missing_file(const char *url)
{
    return !strstr(url, "://") && access(url, F_OK) != 0;
}

static void check_camera(struct document_reader *reader)
{
    const struct camera_settings *camera = reader->document.camera;
    struct error error;
    if (reader->document.kind == DOCUMENT_CAMERA) {
        int line = line_of(reader, SECTION_CAMERA, "url", reader->camera_line);
        if (!camera->url[0])
            complain(reader, line ? line : 1, "[camera] needs a url, such as rtsp://HOST/PATH");
        else if (is_missing_file(camera->url))
            warn(reader, line, "url: there is no such file; a camera's URL starts with rtsp://");
        if (camera->record_url[0] && is_missing_file(camera->record_url))
            warn(reader, line_of(reader, SECTION_CAMERA, "record_url", reader->camera_line),
                 "record_url: there is no such file; a camera's URL starts with rtsp://");
    }
    const char *key = check_stereo(camera, &error);
    if (key) {
        complain(reader, line_of(reader, SECTION_CAMERA, key, reader->camera_line), error.message);
        return;
    }
    /* On a video file every schedule holds, so trying rules needs no location. */
    bool live = reader->document.kind == DOCUMENT_CAMERA;
    for (int i = 0; i < camera->rule_count; i++) {
        const struct rule *rule = &camera->rules[i];
        if (check_rule_distance(rule, camera_settings_measure_distance(camera), &error) ||
            (live && check_schedule(&rule->schedule, location_is_known(&camera->location), &error)))
            complain(reader, reader->rule_lines[i], error.message);
    }
}

static void check_daemon(struct document_reader *reader)
{
    const struct document *document = &reader->document;
    document->camera->location = document->daemon->location;
    struct error error;
    for (int i = 0; i < document->targets->count; i++) {
        const struct target_settings *target = &document->targets->items[i];
        if (check_schedule(&target->filter.schedule, location_is_known(&document->daemon->location),
                           &error))
            complain(reader, target->line, error.message);
    }
    if (document->overrides)
        daemon_overrides_apply(document->overrides, document->daemon, document->problems);
    const char *key = check_http(&document->daemon->http, &error);
    if (key && strcmp(key, "listen") == 0 && document->overrides && document->overrides->listen)
        problems_error(document->problems, "--listen", 0,
                       "on this address tokens would cross the network unencrypted; set "
                       "tls_certificate and tls_key in [http], or add --allow-plain-http");
    else if (key)
        complain(reader, line_of(reader, SECTION_HTTP, key, 0), error.message);
}

bool document_read(const struct document *document, const char *text)
{
    struct document_reader reader = {.document = *document};
    int errors_before = document->problems->errors;
    for (struct ini_line line = ini_start(text); ini_next(&line);)
        read_line(&reader, &line);
    end_section(&reader);
    /* After a refused line, the checks between options would report false errors. */
    if (document->problems->errors > errors_before)
        return false;
    if (document->kind == DOCUMENT_DAEMON)
        check_daemon(&reader);
    else if (document->kind != DOCUMENT_RULES)
        check_camera(&reader);
    return document->problems->errors == errors_before;
}
