/* Edits one rule's section in the text of a camera's file, and leaves every other byte alone.
 * Both return a new text for the caller to free, or NULL when out of memory. */
#pragma once

#include "config/settings.h"

/* Changes only the name and the values in which `after` differs from `before`, or appends the
 * section when `before` is NULL. Values are written from `after`, never from what a user sent. */
char *rule_text_put(const char *text, const struct rule *before, const struct rule *after);

/* Removes the header and the settings. Lines that are comments stay. */
char *rule_text_delete(const char *text, const struct rule *rule);
