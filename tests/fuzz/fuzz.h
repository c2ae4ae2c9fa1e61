/* What each fuzz target defines, and how it states what must hold. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `text` is a copy with a terminator after its `size` bytes, and may be changed. */
void fuzz_one(char *text, size_t size);

#define REQUIRE(condition) \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* With nothing after it, so that a sanitizer sees a read past the end. Free it. */
static inline void *exact_copy(const void *bytes, size_t size)
{
    void *copy = malloc(size); // NOLINT(clang-analyzer-optin.portability.UnixAPI): 0 is meant
    REQUIRE(copy);
    return memcpy(copy, bytes, size);
}
