#include "daemon/ingest/input/rtsp/description.h"

#include "daemon/ingest/input/headers.h"

#include <libavutil/error.h>

#include <string.h>

static bool take_prefix(struct span *text, const char *prefix)
{
    size_t length = strlen(prefix);
    bool found = span_length(*text) >= length && memcmp(text->start, prefix, length) == 0;
    text->start += found ? length : 0;
    return found;
}

static void append(AVBPrint *out, struct span text)
{
    av_bprintf(out, "%.*s", (int)span_length(text), text.start);
}

/* Cameras expect a relative control to be appended, even after a query. */
static void apply_control(AVBPrint *url, struct span control)
{
    if (span_length(control) == 0 || span_is(control, "*"))
        return;
    if (text_after(control, "://", NULL))
        av_bprint_clear(url);
    else if (av_bprint_is_complete(url) && (url->len == 0 || url->str[url->len - 1] != '/'))
        av_bprintf(url, "/");
    append(url, control);
}

/* "PORT PROTOCOL TYPE..."; the first type is the one that is sent. */
static int read_payload_type(struct span media)
{
    for (int i = 0; i < 2; i++)
        if (!text_after(span_trim(media), " ", &media))
            return -1;
    return leading_number(span_trim(media));
}

static void read_attribute(struct description *description, struct span line)
{
    struct span value = line;
    if (take_prefix(&value, "a=control:")) {
        apply_control(&description->video_url, span_trim(value));
        return;
    }
    if (take_prefix(&value, "a=rtpmap:")) {
        /* Of several, FFmpeg would take the last. */
        if (description->codec && leading_number(span_trim(value)) != description->payload_type)
            return;
        description->codec = text_after(value, " H264/", NULL)   ? AV_CODEC_ID_H264
                             : text_after(value, " H265/", NULL) ? AV_CODEC_ID_HEVC
                                                                 : AV_CODEC_ID_NONE;
    } else if (take_prefix(&value, "a=crypto:")) {
        description->encrypted = true;
    } else if (!take_prefix(&value, "a=fmtp:") && !take_prefix(&value, "a=framesize:")) {
        return;
    }
    append(&description->video, line);
    av_bprintf(&description->video, "\n");
}

static void begin_video(struct description *description, int payload_type)
{
    description->payload_type = payload_type;
    av_bprint_clear(&description->video);
    av_bprintf(&description->video, "v=0\nm=video 0 RTP/AVP %d\n", payload_type);
}

/* A stray carriage return must get neither into a request nor to FFmpeg. */
static struct span next_line(struct span *text)
{
    struct span line = span_trim(line_next(text));
    const char *stray = memchr(line.start, '\r', span_length(line));
    return (struct span){line.start, stray ? stray : line.end};
}

int description_read(struct description *description, struct span text, struct span base)
{
    *description = (struct description){.payload_type = -1};
    av_bprint_init(&description->session_url, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprint_init(&description->video_url, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprint_init(&description->video, 0, AV_BPRINT_SIZE_UNLIMITED);
    append(&description->session_url, base);
    bool in_session = true, in_video = false;
    while (text.start < text.end) {
        struct span line = next_line(&text);
        if (take_prefix(&line, "m=")) {
            if (in_video)
                break;
            in_video = take_prefix(&line, "video ");
            if (in_video) {
                begin_video(description, read_payload_type(line));
                av_bprintf(&description->video_url, "%s", description->session_url.str);
            }
            in_session = false;
        } else if (in_video) {
            read_attribute(description, line);
        } else if (in_session && take_prefix(&line, "a=control:") &&
                   text_after(line, "://", NULL)) {
            apply_control(&description->session_url, span_trim(line));
        }
    }
    if (!av_bprint_is_complete(&description->session_url) ||
        !av_bprint_is_complete(&description->video_url) ||
        !av_bprint_is_complete(&description->video))
        return AVERROR(ENOMEM);
    return description->payload_type < 0 ? AVERROR_STREAM_NOT_FOUND : 0;
}

void description_correct(struct description *description, int payload_type, enum AVCodecID codec)
{
    begin_video(description, payload_type);
    description->codec = codec;
    if (codec)
        av_bprintf(&description->video, "a=rtpmap:%d %s/90000\n", payload_type,
                   codec == AV_CODEC_ID_H264 ? "H264" : "H265");
}

void description_clear(struct description *description)
{
    if (!description->video.str)
        return;
    av_bprint_finalize(&description->session_url, NULL);
    av_bprint_finalize(&description->video_url, NULL);
    av_bprint_finalize(&description->video, NULL);
    *description = (struct description){0};
}
