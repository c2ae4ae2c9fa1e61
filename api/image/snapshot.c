#include "api/image/snapshot.h"

#include "api/image/overlay.h"

#include <jansson.h>
#include <libavutil/intreadwrite.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MARKER_COMMENT = 0xfffe,
    HEADER_BYTES = 20, /* the start of the file and its JFIF segment, which must come first */
    SEGMENT_HEAD_BYTES = 4,
};

/* The comment is a JSON array of these: id, x, y, width, height, distance and label. */
#define MARK_FORMAT "[I f f f f f s]"

void marks_from_tracks(const struct tracks *tracks, struct object_marks *out)
{
    out->count = tracks->object_count;
    for (int i = 0; i < out->count; i++) {
        const struct tracked_object *object = &tracks->objects[i];
        struct mark *mark = &out->items[i];
        *mark = (struct mark){object->id, object->box, object->distance_m, ""};
        snprintf(mark->label, sizeof mark->label, "%s", object->label ? object->label : "");
    }
}

static char *print_marks(const struct object_marks *marks)
{
    json_t *list = json_array();
    for (const struct mark *mark = marks->items; mark < marks->items + marks->count; mark++)
        json_array_append_new(list, json_pack(MARK_FORMAT, (json_int_t)mark->id, mark->box.x,
                                              mark->box.y, mark->box.width, mark->box.height,
                                              mark->distance_m, mark->label));
    char *text = json_dumps(list, JSON_COMPACT | JSON_REAL_PRECISION(5));
    json_decref(list);
    return text;
}

static bool insert_comment(struct encoded *file, const char *text)
{
    size_t length = strlen(text), added = SEGMENT_HEAD_BYTES + length;
    uint8_t *bytes = realloc(file->bytes, file->size + added);
    if (!bytes)
        return false;
    uint8_t *segment = bytes + HEADER_BYTES;
    memmove(segment + added, segment, file->size - HEADER_BYTES);
    AV_WB16(segment, MARKER_COMMENT);
    AV_WB16(segment + 2, length + 2);
    // NOLINTNEXTLINE(bugprone-not-null-terminated-result): a segment has a length instead
    memcpy(segment + SEGMENT_HEAD_BYTES, text, length);
    *file = (struct encoded){bytes, file->size + added};
    return true;
}

bool snapshot_encode(const struct image *picture, const struct object_marks *marks,
                     struct encoded *out, struct error *error)
{
    if (!jpeg_encode(picture, out, error))
        return false;
    char *text = print_marks(marks);
    bool noted = text && insert_comment(out, text);
    free(text);
    if (noted)
        return true;
    free(out->bytes);
    *out = (struct encoded){0};
    return error_no_memory(error);
}

static json_t *parse_comment(const struct encoded *file)
{
    if (file->size < HEADER_BYTES + SEGMENT_HEAD_BYTES)
        return NULL;
    const uint8_t *segment = file->bytes + HEADER_BYTES;
    size_t length = AV_RB16(segment + 2) - 2U;
    if (AV_RB16(segment) != MARKER_COMMENT ||
        length > file->size - HEADER_BYTES - SEGMENT_HEAD_BYTES)
        return NULL;
    return json_loadb((const char *)segment + SEGMENT_HEAD_BYTES, length, 0, NULL);
}

void snapshot_marks(const struct encoded *stored, struct object_marks *out)
{
    json_t *list = parse_comment(stored);
    for (out->count = 0; out->count < TRACKS_MAX_OBJECTS; out->count++) {
        json_int_t id;
        double x, y, width, height, distance_m;
        const char *label;
        if (json_unpack(json_array_get(list, out->count), MARK_FORMAT, &id, &x, &y, &width, &height,
                        &distance_m, &label) != 0)
            break;
        struct mark *mark = &out->items[out->count];
        *mark = (struct mark){id, {x, y, width, height}, distance_m, ""};
        snprintf(mark->label, sizeof mark->label, "%s", label);
    }
    json_decref(list);
}

static void draw_marks(struct image *picture, const struct object_marks *marks)
{
    for (const struct mark *mark = marks->items; mark < marks->items + marks->count; mark++) {
        struct tracked_object object = {.id = mark->id,
                                        .box = mark->box,
                                        .label = mark->label[0] ? mark->label : NULL,
                                        .distance_m = mark->distance_m};
        struct tracks tracks = {.object_count = 1, .objects = &object};
        overlay_draw(picture, &(struct overlay){.layers = OVERLAY_OBJECTS, .tracks = &tracks});
    }
}

bool snapshot_present(struct encoded *file, struct snapshot_style style, struct error *error)
{
    struct object_marks marks = {0};
    if (!style.without_boxes)
        snapshot_marks(file, &marks);
    if (!marks.count && !style.max_width)
        return true;
    struct image picture = {0};
    bool made = jpeg_decode(file, style.max_width, &picture, error);
    free(file->bytes);
    *file = (struct encoded){0};
    if (made)
        draw_marks(&picture, &marks);
    made = made && jpeg_encode(&picture, file, error);
    image_free(&picture);
    return made;
}

bool snapshot_read(const struct history_service *history, int64_t event, struct encoded *out)
{
    *out = (struct encoded){0};
    return history->snapshot(history->context, event, &out->bytes, &out->size, NULL) &&
           snapshot_present(out, (struct snapshot_style){0}, NULL);
}
