/* Lists as people type them, with commas, semicolons or blanks between the items. A parsed list is
 * text with a line end after each item. Failures are as in values.h. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Copies the next item of a parsed list and moves `*list` past it. False at the end. */
bool list_next(const char **list, char *item, size_t size);

/* A parsed list as it would be typed: "a, b". */
void list_format(const char *list, char *text, size_t size);

/* Items without blanks, each of which must be `valid`. `expected` describes them for the error. */
bool parse_words(const char *text, bool (*valid)(struct span word), const char *expected, char *out,
                 size_t size, struct error *error);

/* Names in which '*' stands for any text and '?' for one character. */
bool parse_patterns(const char *text, char *out, size_t size, struct error *error);
/* An empty list matches every name, and no other list matches an empty name. */
bool patterns_match(const char *patterns, const char *name);

/* A camera's tags, which are names. */
bool parse_tags(const char *text, char *out, size_t size, struct error *error);

/* The one way to choose cameras: patterns as above, each for a name or, after "tag:", for a tag. */
bool parse_cameras(const char *text, char *out, size_t size, struct error *error);
/* An empty list matches every camera. The letter case of tags does not matter. */
bool cameras_match(const char *list, const char *name, const char *tags);

/* "ann@example.org, Bo Li <bo@example.org>". Only the addresses are kept. */
bool parse_mailboxes(const char *text, char *out, size_t size, struct error *error);

/* Appends one HTTP header, "Name: value", to the list in `out`. */
bool parse_header(const char *text, char *out, size_t size, struct error *error);
