/* The syntax of a configuration file: lines, headers, comments and quotes. It knows no option,
 * never changes the text, and has no limit on a line's length. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum ini_kind {
    INI_BLANK,
    INI_COMMENT,
    INI_HEADER,  /* [word rest] */
    INI_SETTING, /* word = rest */
    INI_BAD_HEADER,
    INI_BAD_LINE,
};

struct ini_line {
    enum ini_kind kind;
    int number;
    struct span whole;  /* with its indentation and its ending */
    struct span ending; /* LF, CRLF, CR, or empty at the end of the file */
    struct span word;
    struct span rest; /* trimmed; a setting's still has its quotes and its comment */
};

/* A line before the first, to pass to ini_next(). */
struct ini_line ini_start(const char *text);

/* False at the end of the text. */
bool ini_next(struct ini_line *line);

enum ini_comments {
    INI_AFTER_BLANK, /* text, which may hold '#' and ';' */
    INI_ANYWHERE,
    INI_LIST, /* a ';' that follows an item directly separates it from the next */
};

struct ini_value {
    struct span text;    /* without quotes */
    struct span comment; /* from its '#' or ';'; may be empty */
};

bool ini_split_value(struct span rest, enum ini_comments comments, struct ini_value *out,
                     struct error *error);

/* Whether ini_split_value() would take quotes off it. */
bool ini_is_quoted(struct span rest);

/* Appends the value, in quotes if ini_split_value() needs them to read it back. False when no kind
 * of quote can hold it. */
bool ini_append_value(AVBPrint *text, const char *value, enum ini_comments comments);

/* The same for the line `key = value`. */
bool ini_append_setting(AVBPrint *text, const char *key, const char *value,
                        enum ini_comments comments);
