#include "daemon/ingest/input/rtsp/message.h"

#include "daemon/ingest/input/headers.h"

#include <libavutil/intreadwrite.h>
#include <libavutil/macros.h>

#include <string.h>

enum {
    PACKET_HEAD_BYTES = 4,
    MAX_CHANNEL = 15, /* that is believed after noise */
};

static const char VERSION[] = "RTSP/";

/* Also when `bytes` end too soon to tell. */
static bool may_begin_reply(struct span bytes)
{
    return memcmp(bytes.start, VERSION, FFMIN(span_length(bytes), strlen(VERSION))) == 0;
}

static bool may_begin_packet(struct span bytes)
{
    const uint8_t *head = (const uint8_t *)bytes.start;
    return head[0] == '$' && (span_length(bytes) <= PACKET_HEAD_BYTES ||
                              (head[1] <= MAX_CHANNEL && head[PACKET_HEAD_BYTES] >> 6 == 2));
}

static bool may_begin_request(struct span bytes)
{
    const char *letter = bytes.start;
    while (letter < bytes.end && ((*letter >= 'A' && *letter <= 'Z') || *letter == '_'))
        letter++;
    return letter == bytes.end || (letter - bytes.start >= 4 && *letter == ' ');
}

/* A camera whose buffer overflows sends part of a packet, so the next is looked for. */
static struct rtsp_message read_noise(struct span bytes)
{
    struct span rest = {bytes.start + 1, bytes.end};
    while (rest.start < rest.end && !may_begin_packet(rest) && !may_begin_reply(rest))
        rest.start++;
    return (struct rtsp_message){RTSP_NOISE, (size_t)(rest.start - bytes.start),
                                 .body = {bytes.start, rest.start}};
}

static struct rtsp_message read_packet(struct span bytes)
{
    if (span_length(bytes) < PACKET_HEAD_BYTES)
        return (struct rtsp_message){RTSP_INCOMPLETE};
    size_t size = PACKET_HEAD_BYTES + AV_RB16(bytes.start + 2);
    if (span_length(bytes) < size)
        return (struct rtsp_message){RTSP_INCOMPLETE};
    return (struct rtsp_message){RTSP_PACKET, size, (uint8_t)bytes.start[1],
                                 .body = {bytes.start + PACKET_HEAD_BYTES, bytes.start + size}};
}

/* Past the empty line, which some cameras leave out before a packet; or NULL. */
static const char *find_end_of_head(struct span text)
{
    while (text.start < text.end) {
        if (*text.start == '$')
            return text.start;
        if (span_length(line_next(&text)) == 0 && text.start[-1] == '\n')
            return text.start;
    }
    return NULL;
}

static struct rtsp_message read_text(struct span bytes)
{
    struct span head = {bytes.start, bytes.start + FFMIN(span_length(bytes), RTSP_MAX_HEAD_BYTES)};
    const char *body = find_end_of_head(head);
    if (!body)
        return head.end == bytes.end ? (struct rtsp_message){RTSP_INCOMPLETE} : read_noise(bytes);
    struct rtsp_message message = {.headers = {bytes.start, body}};
    struct span first = line_next(&message.headers), rest;
    int body_bytes = FFMAX(leading_number(header_find(message.headers, "Content-Length")), 0);
    if (body_bytes > RTSP_MAX_BODY_BYTES || !text_after(first, VERSION, NULL) ||
        !text_after(first, " ", &rest))
        return read_noise(bytes);
    if (bytes.end - body < body_bytes)
        return (struct rtsp_message){RTSP_INCOMPLETE};
    message.kind = may_begin_reply(bytes) ? RTSP_REPLY : RTSP_REQUEST;
    message.status = leading_number(span_trim(rest));
    message.method = (struct span){first.start, rest.start - 1};
    message.body = (struct span){body, body + body_bytes};
    message.size = (size_t)(message.body.end - bytes.start);
    return message;
}

struct rtsp_message rtsp_message_read(struct span bytes)
{
    if (bytes.start == bytes.end)
        return (struct rtsp_message){RTSP_INCOMPLETE};
    if (*bytes.start == '$')
        return read_packet(bytes);
    return may_begin_reply(bytes) || may_begin_request(bytes) ? read_text(bytes)
                                                              : read_noise(bytes);
}
