#include "base/names.h"

#include <string.h>

bool name_check(const char *name, struct error *error)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                 "0123456789-_");
    if (length == 0 || length >= NAME_SIZE || name[length] != '\0')
        return error_set(error, ERROR_INVALID,
                         "a name has 1 to %d characters from a-z, A-Z, 0-9, '-' and '_'",
                         NAME_SIZE - 1);
    return true;
}
