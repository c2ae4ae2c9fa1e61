#include "daemon/notify/mqtt_pictures.h"

#include "api/image/snapshot.h"

#include <libavutil/adler32.h>

#include <stdlib.h>

void mqtt_pictures_free(struct mqtt_pictures *pictures)
{
    json_decref(pictures->shown);
    json_decref(pictures->due);
}

static double shown_part(const struct mqtt_pictures *pictures, const char *camera, int index)
{
    return json_number_value(json_array_get(json_object_get(pictures->shown, camera), index));
}

static void publish(struct mqtt_pictures *pictures, struct mqtt_topics *topics, const char *topic,
                    const uint8_t *jpeg, size_t size)
{
    bool refused = pictures->refused_size && size >= pictures->refused_size;
    if (refused || mosquitto_publish(topics->client, &pictures->awaited_id, topic, (int)size, jpeg,
                                     1, true) == MOSQ_ERR_OVERSIZE_PACKET) {
        mqtt_topics_note_refusal(topics, "a picture is too large");
        pictures->awaited_id = 0;
    }
    pictures->awaited_size = size;
}

void mqtt_pictures_answer(struct mqtt_pictures *pictures, int id)
{
    if (id == pictures->awaited_id)
        pictures->awaited_id = 0;
}

void mqtt_pictures_blame(struct mqtt_pictures *pictures)
{
    /* The limit itself is unknown, and the next picture will be of about the same size. */
    if (pictures->awaited_id)
        pictures->refused_size = pictures->awaited_size / 2;
}

static void send_snapshot(struct mqtt_pictures *pictures, struct mqtt_topics *topics,
                          const char *camera, int64_t id, double start_time, bool again)
{
    const struct history_service *history = &topics->outlet->history;
    char topic[TOPIC_SIZE];
    struct encoded jpeg;
    if (!mqtt_topics_picture(topics, camera, start_time, topic) ||
        !snapshot_read(history, id, &jpeg))
        return;
    /* The events of one frame share a picture, and an event's end may have no better one. */
    json_int_t checksum = av_adler32_update(1, jpeg.bytes, jpeg.size);
    if (again || checksum != shown_part(pictures, camera, 1))
        publish(pictures, topics, topic, jpeg.bytes, jpeg.size);
    free(jpeg.bytes);
    if (!pictures->shown)
        pictures->shown = json_object();
    json_object_set_new(pictures->shown, camera,
                        json_pack("[IIf]", (json_int_t)id, checksum, start_time));
}

void mqtt_pictures_show(struct mqtt_pictures *pictures, struct mqtt_topics *topics,
                        const struct event *event)
{
    if (event->has_snapshot && event->id >= shown_part(pictures, event->camera, 0))
        send_snapshot(pictures, topics, event->camera, event->id, event->start_time, false);
}

void mqtt_pictures_reconnect(struct mqtt_pictures *pictures)
{
    pictures->awaited_id = 0;
    json_decref(pictures->due);
    pictures->due = json_copy(pictures->shown);
}

void mqtt_pictures_catch_up(struct mqtt_pictures *pictures, struct mqtt_topics *topics)
{
    const char *camera = json_object_iter_key(json_object_iter(pictures->due));
    if (!camera || mosquitto_want_write(topics->client))
        return;
    send_snapshot(pictures, topics, camera, (int64_t)shown_part(pictures, camera, 0),
                  shown_part(pictures, camera, 2), true);
    json_object_del(pictures->due, camera);
}
