/* The header lines of an RTSP or HTTP message. */
#pragma once

#include "base/text.h"

/* Takes the next line from `*text` and returns it without its ending, which may be a bare LF. */
struct span line_next(struct span *text);

/* Moves `*headers` past the next line with this name, in any case, and gives its value. */
bool header_next(struct span *headers, const char *name, struct span *value);

/* The first one's value, or an empty span. */
struct span header_find(struct span headers, const char *name);

/* What follows the first `word` in `text`, in any case. `rest` may be NULL. */
bool text_after(struct span text, const char *word, struct span *rest);

/* The decimal number that `text` starts with, capped at INT_MAX; or -1. */
int leading_number(struct span text);
