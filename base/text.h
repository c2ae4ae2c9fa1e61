/* Pieces of text, and the scanning that the parsers share. */
#pragma once

#include <libavutil/avstring.h>
#include <libavutil/bprint.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(array)[0]))

/* Not terminated. */
struct span {
    const char *start, *end;
};

struct span span_of(const char *text);
size_t span_length(struct span span);

/* Blanks are spaces, tabs and the no-break spaces of text copied from a web page. */
struct span span_trim(struct span span);
const char *skip_blanks(const char *text);

/* Ignores letter case, and reads '-' and ' ' as '_'. */
bool span_is(struct span span, const char *word);

/* False when it does not fit with its terminator. */
bool span_copy(struct span span, char *out, size_t size);

/* The edit distance, with a swap of neighbours as one edit; compares as span_is() does. */
int span_distance(struct span span, const char *word);

/* Each skips blanks first, and moves the cursor only when it finds what it looks for. */
bool scan_literal(const char **cursor, const char *literal);
bool scan_number(const char **cursor, double *out); /* finite and decimal */
struct span scan_letters(const char **cursor);
/* From `fewest` to `most` digits, with no blank before them. */
bool scan_digits(const char **cursor, int fewest, int most, int *out);
bool at_end(const char *cursor);

/* Appends "a, b or c" as av_strlcatf() would, leaving out NULL entries. */
void text_append_choices(char *text, size_t size, const char *const *choices, int count);

/* Advice to end a message with when a refused number has a comma in it; otherwise empty. */
const char *comma_hint(const char *text);

/* Frees the buffer. Returns its `len` bytes and a terminator for the caller to free(), or NULL if
 * memory ran out at any time. `size` may be NULL. */
char *text_finish(AVBPrint *buffer, size_t *size);
