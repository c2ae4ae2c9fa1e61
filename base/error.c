#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
    if (!error)
        return false;
    /* Formatted aside, because the old message may be one of the arguments. */
    struct error next = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);
    *error = next;
    return false;
}

bool error_no_memory(struct error *error)
{
    return error_set(error, ERROR_UNAVAILABLE, "out of memory");
}

bool error_prefix(struct error *error, const char *name)
{
    return error && error_set(error, error->kind, "%s: %s", name, error->message);
}
