#include "config/files/rule_text.h"

#include "config/files/document.h"

#include <string.h>

struct rewrite {
    AVBPrint text;
    struct span ending; /* the file's own kind of line ending */
};

/* The lines of one section. */
struct section_lines {
    struct ini_line header, last; /* `last` is its last setting */
    struct ini_line above;        /* the line before the header */
};

static void begin(struct rewrite *rewrite, const char *text)
{
    struct ini_line first = ini_start(text);
    ini_next(&first);
    rewrite->ending = span_length(first.ending) ? first.ending : span_of("\n");
    av_bprint_init(&rewrite->text, 0, AV_BPRINT_SIZE_UNLIMITED);
}

static void copy(struct rewrite *rewrite, const char *start, const char *end)
{
    av_bprint_append_data(&rewrite->text, start, end - start);
}

static void end_line(struct rewrite *rewrite)
{
    copy(rewrite, rewrite->ending.start, rewrite->ending.end);
}

static char *finish(struct rewrite *rewrite, const char *rest)
{
    av_bprintf(&rewrite->text, "%s", rest);
    return text_finish(&rewrite->text, NULL);
}

/* The text has been read without error and holds the rule. */
static struct section_lines find_section(const char *text, const struct rule *rule)
{
    struct ini_line line = ini_start(text), above = line;
    char name[NAME_SIZE];
    while (ini_next(&line) &&
           !(line.kind == INI_HEADER && span_copy(line.rest, name, sizeof name) &&
             strcmp(name, rule->name) == 0))
        above = line;
    struct section_lines extent = {line, line, above};
    while (ini_next(&line) && line.kind != INI_HEADER)
        if (line.kind == INI_SETTING)
            extent.last = line;
    return extent;
}

static void write_value(struct rewrite *rewrite, const struct config_option *option,
                        const struct rule *rule)
{
    char value[POLYGON_MAX_POINTS * 32];
    option_format(option, rule, value, sizeof value);
    if (option->type == OPTION_LABEL)
        ini_append_value(&rewrite->text, value, option_comments(option));
    else
        av_bprintf(&rewrite->text, "%s", value);
}

/* Text may need other quotes than it had, and a blank to set it off from a comment. */
static const char *replace_value(struct rewrite *rewrite, const char *text, struct ini_line line,
                                 const struct config_option *option, const struct rule *rule)
{
    struct ini_value value;
    ini_split_value(line.rest, option_comments(option), &value, NULL);
    struct span old = value.text;
    if (option->type == OPTION_LABEL && span_length(line.rest) > span_length(value.comment))
        old = span_trim((struct span){line.rest.start, value.comment.start});
    copy(rewrite, text, old.start);
    write_value(rewrite, option, rule);
    if (option->type == OPTION_LABEL && span_length(value.comment) &&
        old.end == value.comment.start)
        av_bprintf(&rewrite->text, " ");
    return old.end;
}

/* Each added line is put after a line ending, so a file that lacks its last one still does. */
static void add_settings(struct rewrite *rewrite, const struct rule *before,
                         const struct rule *after, const bool *written, struct span indentation)
{
    EACH_OPTION (option, 1U << section_of_rule(after->kind)) {
        if (written[option - config_options] || option_equal(option, before, after))
            continue;
        end_line(rewrite);
        copy(rewrite, indentation.start, indentation.end);
        av_bprintf(&rewrite->text, "%s = ", option->key);
        write_value(rewrite, option, after);
    }
}

static void append_section(struct rewrite *rewrite, const char *text, const struct rule *rule)
{
    struct ini_line last = ini_start(text);
    while (ini_next(&last))
        continue;
    av_bprintf(&rewrite->text, "%s", text);
    if (last.number > 0 && !span_length(last.ending))
        end_line(rewrite);
    if (last.kind != INI_BLANK)
        end_line(rewrite);
    av_bprintf(&rewrite->text, "[%s %s]", rule_kind_names[rule->kind], rule->name);
    struct rule defaults;
    rule_init(&defaults, rule->kind, rule->name);
    add_settings(rewrite, &defaults, rule, (bool[OPTIONS_MAX]){0}, span_of(""));
    end_line(rewrite);
}

char *rule_text_put(const char *text, const struct rule *before, const struct rule *after)
{
    struct rewrite rewrite;
    begin(&rewrite, text);
    if (!before) {
        append_section(&rewrite, text, after);
        return finish(&rewrite, "");
    }
    struct section_lines extent = find_section(text, before);
    copy(&rewrite, text, extent.header.rest.start);
    av_bprintf(&rewrite.text, "%s", after->name);
    text = extent.header.rest.end;
    bool written[OPTIONS_MAX] = {0};
    for (struct ini_line line = extent.header; line.number < extent.last.number;) {
        ini_next(&line);
        if (line.kind != INI_SETTING)
            continue;
        const struct config_option *option =
            option_find(section_of_rule(after->kind), line.word, NULL);
        written[option - config_options] = true;
        bool names_another = (option->flags & OPTION_OR_DIRECTION_NAME) &&
                             before->crossing_name[0] &&
                             line_direction_named(after, before->crossing_name) != after->crossing;
        if (names_another || !option_equal(option, before, after))
            text = replace_value(&rewrite, text, line, option, after);
    }
    copy(&rewrite, text, extent.last.ending.start);
    add_settings(&rewrite, before, after, written,
                 (struct span){extent.last.whole.start, extent.last.word.start});
    return finish(&rewrite, extent.last.ending.start);
}

char *rule_text_delete(const char *text, const struct rule *rule)
{
    struct rewrite rewrite;
    begin(&rewrite, text);
    struct section_lines extent = find_section(text, rule);
    /* The blank line that set the section off goes too, unless it is needed for what follows. */
    struct ini_line below = extent.last;
    bool spare_blank =
        extent.above.kind == INI_BLANK && (!ini_next(&below) || below.kind == INI_BLANK);
    for (struct ini_line line = extent.header; ini_next(&line) && line.number < extent.last.number;)
        spare_blank &= line.kind == INI_SETTING;
    copy(&rewrite, text, spare_blank ? extent.above.whole.start : extent.header.whole.start);
    for (struct ini_line line = extent.header; ini_next(&line) && line.number < extent.last.number;)
        if (line.kind != INI_SETTING)
            copy(&rewrite, line.whole.start, line.whole.end);
    return finish(&rewrite, extent.last.whole.end);
}
