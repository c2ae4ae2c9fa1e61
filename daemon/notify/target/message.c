#include "daemon/notify/target/message.h"

#include "api/image/draw.h"
#include "base/status.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Takes over the buffer. A camera's error may hold any bytes. */
static json_t *one_line(AVBPrint *buffer)
{
    char *text = text_finish(buffer, NULL);
    for (char *letter = text; letter && *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            *letter = ' ';
    json_t *line = text ? json_text(text) : NULL;
    free(text);
    return line;
}

/* "person and vehicle". */
static void append_classes(AVBPrint *out, unsigned classes)
{
    int count = 0;
    for (int i = CLASS_UNKNOWN + 1; i < CLASS_COUNT; i++)
        if (classes >> i & 1)
            av_bprintf(out, "%s%s", count++ ? " and " : "", class_names[i]);
}

/* "Person", "Line crossed by person", "Camera covered". */
static void append_subject(AVBPrint *out, const struct event *event)
{
    static const char *const words[EVENT_TYPE_COUNT] = {
        [EVENT_LINE] = "line crossed",
        [EVENT_ENTER] = "entry",
        [EVENT_LOITER] = "loitering",
        [EVENT_OBJECT_LEFT] = "object left",
        [EVENT_OBJECT_REMOVED] = "object removed",
        [EVENT_SCENE_CHANGE] = "scene change",
        [EVENT_OFFLINE] = "camera offline",
    };
    unsigned start = out->len;
    const char *word = words[event->type] ? words[event->type] : event_type_names[event->type];
    /* What was left or removed did not do it. */
    bool named = event->classes >> (CLASS_UNKNOWN + 1) && event->type != EVENT_OBJECT_LEFT &&
                 event->type != EVENT_OBJECT_REMOVED;
    if (event->detail.kind != TAMPER_NONE)
        av_bprintf(out, "camera %s", tamper_kind_names[event->detail.kind]);
    else if (!named)
        av_bprintf(out, "%s", word);
    else if (event->type != EVENT_MOTION)
        av_bprintf(out, "%s by ", word);
    if (named)
        append_classes(out, event->classes);
    if (av_bprint_is_complete(out))
        out->str[start] = (char)toupper((unsigned char)out->str[start]);
}

static json_t *camera_name(const struct message_params *params)
{
    AVBPrint out;
    av_bprint_init(&out, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&out, "%s", params->camera_name);
    return one_line(&out);
}

static double delay_s(const struct message_params *params)
{
    return params->now_s - params->entry->time;
}

static json_t *title(const struct message_params *params)
{
    AVBPrint out;
    av_bprint_init(&out, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (params->test) {
        av_bprintf(&out, "Test from vigil");
        return one_line(&out);
    }
    av_bprintf(&out, "%s%s", delay_s(params) > STATUS_LATE_S ? "Late: " : "",
               params->entry->ended ? "Ended: " : "");
    append_subject(&out, &params->entry->event);
    av_bprintf(&out, " at %s", params->camera_name);
    return one_line(&out);
}

static void append_delay(AVBPrint *out, double seconds)
{
    if (seconds < 120)
        av_bprintf(out, "%.0f s", seconds);
    else if (seconds < 7200)
        av_bprintf(out, "%.0f min", seconds / 60);
    else
        av_bprintf(out, "%.0f h", seconds / 3600);
}

/* The camera's name is left to the title, as ntfy reads a "\n" in this text as a line break. */
static json_t *sentences(const struct message_params *params)
{
    const struct event *event = &params->entry->event;
    AVBPrint out;
    av_bprint_init(&out, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (params->test) {
        av_bprintf(&out, "Alerts reach this target.");
        return one_line(&out);
    }
    append_subject(&out, event);
    const char *direction = event->detail.direction_name[0]
                                ? event->detail.direction_name
                                : crossing_names[event->detail.direction];
    if (event->rule[0])
        av_bprintf(&out, " (%s%s%s)", event->rule, direction ? ", " : "",
                   direction ? direction : "");
    struct tm local = {0};
    localtime_r(&(time_t){(time_t)(params->entry->ended ? event->end_time : event->start_time)},
                &local);
    av_bprintf(&out, "%s", params->entry->ended ? " ended" : "");
    av_bprint_strftime(&out, " at %H:%M:%S %Z on %a %d %b", &local);
    av_bprintf(&out, "%s%s.", event->cause[0] ? ": " : "", event->cause);
    if (delay_s(params) > STATUS_LATE_S) {
        av_bprintf(&out, " This message is ");
        append_delay(&out, delay_s(params));
        av_bprintf(&out, " late.");
    }
    return one_line(&out);
}

/* The document's field of that name, as text. */
static json_t *field_text(json_t *document, const char *name)
{
    json_t *field = json_object_get(document, name);
    if (json_is_integer(field))
        return json_sprintf("%" PRId64, (int64_t)json_integer_value(field));
    if (json_is_real(field))
        return json_sprintf("%.3f", json_real_value(field));
    return json_incref(field);
}

bool message_init(struct message *message, const struct message_params *params)
{
    *message = (struct message){.entry = params->entry, .document = params->document};
    message->values[VALUE_TITLE] = title(params);
    message->values[VALUE_MESSAGE] = sentences(params);
    message->values[VALUE_CAMERA_NAME] = camera_name(params);
    message->values[VALUE_CAMERA_HOST] = json_text(params->camera_host);
    bool whole = message->document != NULL;
    for (int value = 0; value < VALUE_COUNT; value++) {
        if (value >= VALUE_CAMERA)
            message->values[value] = field_text(message->document, template_value_names[value]);
        whole &= value == VALUE_PICTURE || message->values[value];
    }
    return whole;
}

void message_free(struct message *message)
{
    json_decref(message->document);
    for (int value = 0; value < VALUE_COUNT; value++)
        json_decref(message->values[value]);
    free(message->picture.bytes);
}

const char *message_value(const struct message *message, enum template_value value)
{
    const char *text = json_string_value(message->values[value]);
    return text ? text : "";
}

bool message_card(const char *words, struct encoded *out)
{
    struct image card;
    if (!image_create(&card, IMAGE_YUV420, 640, 360, NULL))
        return false;
    for (int plane = 0; plane < image_plane_count(&card); plane++)
        memset(card.planes[plane], plane ? 128 : 64,
               (size_t)image_row_bytes(&card, plane) * image_rows(&card, plane));
    struct color color = color_from_rgb(0x4ade80);
    draw_box(&card, (struct box){0.35F, 0.3F, 0.3F, 0.45F}, color);
    draw_label(&card, (struct point){0.35F, 0.3F}, words, color);
    bool encoded = jpeg_encode(&card, out, NULL);
    image_free(&card);
    return encoded;
}
