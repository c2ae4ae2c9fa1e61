/* RTSP messages, session descriptions and RTP packets, each with nothing readable after it. */
#include "daemon/ingest/input/rtsp/description.h"
#include "daemon/ingest/input/rtsp/message.h"
#include "daemon/ingest/input/rtsp/rtp.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static bool is_inside(struct span part, struct span whole)
{
    return !part.start ||
           (whole.start <= part.start && part.start <= part.end && part.end <= whole.end);
}

static void read_body(struct span body)
{
    char *copy = exact_copy(body.start, span_length(body));
    struct span bytes = {copy, copy + span_length(body)};
    struct rtp_packet packet;
    REQUIRE(!rtcp_says_goodbye(bytes) || span_length(bytes) >= 4);
    if (rtp_read(bytes, &packet)) {
        REQUIRE(is_inside(packet.header, bytes) && packet.header.end == packet.payload.start);
        REQUIRE(is_inside(rtp_without_start_code(packet.payload), packet.payload));
        rtp_guess_codec(packet.payload);
        size_t size = span_length(packet.payload);
        REQUIRE(rtp_mend_hevc_fragment((uint8_t *)copy + span_length(packet.header), size) <= size);
    }
    /* FFmpeg must get one medium, and no address. */
    struct description description;
    if (description_read(&description, bytes, span_of("rtsp://127.0.0.1/live")) == 0) {
        const char *media = strstr(description.video.str, "\nm=");
        REQUIRE(media && !strstr(media + 1, "\nm=") && !strstr(media, "\nc="));
        REQUIRE(!strchr(description.video.str, '\r'));
        REQUIRE(!strpbrk(description.video_url.str, "\r\n"));
    }
    description_clear(&description);
    free(copy);
}

/* With no room, and with enough. */
static void join_bodies(struct span first, struct span next)
{
    size_t size = span_length(first), capacity = size + span_length(next);
    uint8_t *joined = malloc(capacity);
    char *copy = exact_copy(next.start, span_length(next));
    next = (struct span){copy, copy + span_length(next)};
    memcpy(joined, first.start, size);
    REQUIRE(!rtp_join_fragments(joined, &size, size, next));
    bool grew = rtp_join_fragments(joined, &size, capacity, next);
    REQUIRE(grew == (size > span_length(first)) && size < capacity);
    free(copy);
    free(joined);
}

void fuzz_one(char *text, size_t size)
{
    char *copy = exact_copy(text, size);
    struct span rest = {copy, copy + size}, last_body = {0};
    for (struct rtsp_message message; (message = rtsp_message_read(rest)).kind != RTSP_INCOMPLETE;
         rest.start += message.size) {
        REQUIRE(message.size > 0 && message.size <= span_length(rest));
        struct span whole = {rest.start, rest.start + message.size};
        REQUIRE(is_inside(message.method, whole) && is_inside(message.headers, whole) &&
                is_inside(message.body, whole));
        read_body(message.body);
        if (last_body.start && span_length(last_body) > 0 && span_length(message.body) > 0)
            join_bodies(last_body, message.body);
        last_body = message.body;
    }
    free(copy);
}
