/* Lists as people type them, with commas, semicolons or blanks between the items. A parsed list is
 * text with a line end after each item. Failures are as in values.h. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Copies the next item of a parsed list and moves `*list` past it. False at the end. */
bool list_next(const char **list, char *item, size_t size);

/* Names in which '*' stands for any text and '?' for one character. */
bool parse_patterns(const char *text, char *out, size_t size, struct error *error);
/* An empty list matches every name, and no other list matches an empty name. */
bool patterns_match(const char *patterns, const char *name);

/* "ann@example.org, Bo Li <bo@example.org>". Only the addresses are kept. */
bool parse_mailboxes(const char *text, char *out, size_t size, struct error *error);

/* Appends one HTTP header, "Name: value", to the list in `out`. */
bool parse_header(const char *text, char *out, size_t size, struct error *error);
