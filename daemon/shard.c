#include "daemon/shard.h"

#include "config/values/values.h"

#include <libavutil/intreadwrite.h>
#include <libavutil/md5.h>

#include <stdio.h>
#include <string.h>

bool shard_parse(const char *text, struct shard *out, struct error *error)
{
    char first[16];
    const char *slash = strchr(text, '/');
    snprintf(first, sizeof first, "%.*s", slash ? (int)(slash - text) : 0, text);
    int64_t index, count;
    if (!slash || !parse_integer(slash + 1, 1, SHARD_MAX_COUNT, &count, NULL) ||
        !parse_integer(first, 0, count - 1, &index, NULL))
        return error_set(error, ERROR_INVALID,
                         "--shard must be I/N, with N from 1 to %d and I from 0 to N - 1, not '%s'",
                         SHARD_MAX_COUNT, text);
    *out = (struct shard){(int)index, (int)count};
    return true;
}

/* Daemons of different versions must agree on this, so it can never change. */
static uint64_t claim(int index, const char *camera)
{
    char text[128];
    uint8_t digest[16];
    snprintf(text, sizeof text, "%d/%s", index, camera);
    av_md5_sum(digest, (const uint8_t *)text, strlen(text));
    return AV_RB64(digest);
}

int shard_of(const char *camera, int pinned, int count)
{
    if (count && pinned != SHARD_AUTO)
        return pinned % count;
    int winner = 0;
    uint64_t highest = 0;
    for (int index = 0; index < count; index++) {
        uint64_t own = claim(index, camera);
        if (own > highest) {
            highest = own;
            winner = index;
        }
    }
    return winner;
}
