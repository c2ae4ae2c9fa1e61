/* Video, read from its parts as the client takes it. */
#include "api/routes/clip.h"

#include "api/http/range.h"
#include "api/json/history.h"
#include "api/routes/routes.h"

#include <inttypes.h>
#include <libavutil/common.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct clip_reader {
    const struct history_service *history;
    struct clip clip;
    struct range range;
};

uint64_t clip_size(const struct clip *clip)
{
    uint64_t size = 0;
    for (int i = 0; i < clip->part_count; i++)
        size += clip->parts[i].size;
    return size;
}

ssize_t clip_read(const struct clip *clip, uint64_t position, char *out, size_t capacity)
{
    for (int i = 0; i < clip->part_count; i++) {
        const struct clip_part *part = &clip->parts[i];
        if (position >= part->size) {
            position -= part->size;
            continue;
        }
        ssize_t size = FFMIN(capacity, part->size - position);
        if (part->bytes)
            memcpy(out, part->bytes + position, size);
        else
            size = pread(part->file, out, size, part->offset + position);
        return size;
    }
    return -1;
}

static ssize_t read_clip(void *state, uint64_t position, char *out, size_t capacity)
{
    const struct clip_reader *reader = state;
    ssize_t size = clip_read(&reader->clip, reader->range.start + position, out,
                             FFMIN(capacity, reader->range.length - position));
    return size > 0 ? size : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void close_reader(void *state)
{
    struct clip_reader *reader = state;
    reader->history->close_clip(reader->history->context, &reader->clip);
    free(reader);
}

bool reply_clip(struct request *request, struct clip *clip, struct error *error)
{
    struct clip_reader *reader = malloc(sizeof *reader);
    if (!reader) {
        request->history->close_clip(request->history->context, clip);
        return error_no_memory(error);
    }
    *reader = (struct clip_reader){.history = request->history, .clip = *clip};
    uint64_t size = clip_size(clip);

    /* A clip grows while its event is open, and pieces of two versions do not fit together. */
    char etag[48];
    snprintf(etag, sizeof etag, "\"%" PRId64 "-%" PRIu64 "\"", request->event_id, size);
    const char *if_range = request_header(request, "If-Range");
    bool changed = if_range && strcmp(if_range, etag) != 0;
    struct range range = range_parse(changed ? NULL : request_header(request, "Range"), size);
    if (range.kind == RANGE_UNSATISFIABLE) {
        close_reader(reader);
        reply_refusal(request, MHD_HTTP_RANGE_NOT_SATISFIABLE, "bad_range",
                      "the range starts past the end of the clip");
        reply_header(request, "Content-Range", "bytes */%" PRIu64, size);
        return true;
    }

    reader->range = range;
    struct MHD_Response *response =
        MHD_create_response_from_callback(range.length, 128 << 10, read_clip, reader, close_reader);
    if (!reply_response(request, response, "video/mp4", range.length, error)) {
        close_reader(reader);
        return false;
    }
    reply_header(request, "Accept-Ranges", "bytes");
    reply_header(request, "ETag", "%s", etag);
    reply_header(request, "X-Frames", "%d", reader->clip.frame_count);
    if (range.kind == RANGE_PART) {
        request->status = MHD_HTTP_PARTIAL_CONTENT;
        reply_header(request, "Content-Range", "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64,
                     range.start, range.start + range.length - 1, size);
    }
    return true;
}

bool clip_parse_frames(const struct request *request, int *out, struct error *error)
{
    int64_t frames = INT_MAX;
    bool ok = target_integer(&request->target, "frames", 1, INT_MAX, &frames, error);
    *out = (int)frames;
    return ok;
}

static bool open_and_reply(struct request *request, clip_opener *open, struct error *error)
{
    struct clip clip;
    int frames;
    return clip_parse_frames(request, &frames, error) &&
           open(request->history->context, request->event_id, frames, &clip, error) &&
           reply_clip(request, &clip, error);
}

bool get_clip(struct request *request, struct error *error)
{
    return open_and_reply(request, request->history->open_clip, error);
}

bool get_incident_clip(struct request *request, struct error *error)
{
    return open_and_reply(request, request->history->open_incident_clip, error);
}

void clip_describe(const struct request *request, clip_opener *open, json_t **document)
{
    struct clip clip;
    bool has_clip = open(request->history->context, request->event_id, INT_MAX, &clip, NULL);
    if (!has_clip)
        clip = (struct clip){0};
    const json_t *events = json_object_get(*document, "events");
    for (size_t i = 0; i < json_array_size(events); i++)
        moment_json_place(json_array_get(events, i), &clip);
    moment_json_place(*document, &clip);
    json_put(document, "clip_spans", spans_json(&clip));
    if (has_clip)
        request->history->close_clip(request->history->context, &clip);
}
