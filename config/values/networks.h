/* Lists of IP addresses and ranges. Failures are as in values.h. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* "10.0.0.5, 192.168.7.0/24, ::1", into a list as lists.h describes it. */
bool parse_networks(const char *text, char *out, size_t size, struct error *error);

/* Whether a numeric address is in such a list. */
bool networks_hold(const char *networks, const char *address);
