/* What is wrong with a file, as lines of the form "FILE:LINE: message". None holds a secret. */
#pragma once

#include "base/error.h"

enum {
    PROBLEMS_MAX_LINES = 100
};

/* Follows the place in the line of a warning. */
#define PROBLEMS_WARNING_LABEL "warning: "

/* Starts zeroed. */
struct problems {
    int errors;         /* the settings must not be used */
    int warnings;       /* they are usable, but may not be what was meant */
    bool spoil_privacy; /* an error is in a privacy area, or in what may be meant as one */
    struct error first; /* the first error */
    char *text;         /* NULL, or the errors and warnings, each ending in a newline */
};

/* Line 0 stands for the whole file. Returns false, so that callers can return it directly. */
bool problems_error(struct problems *problems, const char *path, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void problems_warning(struct problems *problems, const char *path, int line, const char *message);

/* Frees the text and zeroes the rest. */
void problems_clear(struct problems *problems);
