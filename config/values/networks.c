#include "config/values/networks.h"

#include "config/values/lists.h"
#include "config/values/values.h"

#include <arpa/inet.h>
#include <string.h>

enum {
    TEXT_SIZE = 64,
    IPV6_BITS = 128,
    IPV4_BITS = 32,
};

/* IPv4 is mapped into IPv6, as a socket that listens on both reports it. */
struct address_range {
    uint8_t bytes[IPV6_BITS / 8];
    int prefix_bits;
};

static bool read_range(struct span word, struct address_range *out)
{
    char text[TEXT_SIZE], *prefix = text;
    if (!span_copy(word, text, sizeof text))
        return false;
    strsep(&prefix, "/");
    *out = (struct address_range){.bytes = {[10] = 0xff, 0xff}};
    int width = strchr(text, ':') ? IPV6_BITS : IPV4_BITS;
    int64_t bits = width;
    if (prefix && !parse_integer(prefix, 1, width, &bits, NULL))
        return false;
    out->prefix_bits = IPV6_BITS - width + (int)bits;
    return inet_pton(width == IPV6_BITS ? AF_INET6 : AF_INET, text,
                     out->bytes + (IPV6_BITS - width) / 8) == 1;
}

static bool is_range(struct span word)
{
    return read_range(word, &(struct address_range){0});
}

bool parse_networks(const char *text, char *out, size_t size, struct error *error)
{
    return parse_words(text, is_range,
                       "numeric addresses such as 10.0.0.5, or ranges such as 10.0.0.0/28", out,
                       size, error);
}

static bool range_holds(const struct address_range *range, const struct address_range *address)
{
    for (int bit = 0; bit < range->prefix_bits; bit++)
        if ((range->bytes[bit / 8] ^ address->bytes[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return true;
}

bool networks_hold(const char *networks, const char *address)
{
    struct address_range peer, range;
    if (!read_range(span_of(address), &peer))
        return false;
    for (char text[TEXT_SIZE]; list_next(&networks, text, sizeof text);)
        if (read_range(span_of(text), &range) && range_holds(&range, &peer))
            return true;
    return false;
}
