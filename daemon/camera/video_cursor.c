#include "daemon/camera/video_cursor.h"

#include "daemon/store/video/recording.h"

bool video_cursor_seek(struct video_cursor *cursor, const struct packet_queue *video,
                       double wanted_s)
{
    const struct queued_packet *sent = video->oldest;
    while (sent && sent->packet->dts != cursor->sent_dts_us)
        sent = sent->next;
    cursor->is_running &= sent && (double)cursor->given_pts_us * 1e-6 < wanted_s;
    cursor->is_draining = false;
    cursor->next = cursor->is_running ? sent->next : video->oldest;
    return cursor->is_running;
}

static void begin_at(struct video_cursor *cursor, const AVCodecParameters *format)
{
    if (cursor->decoder && video_same_format(cursor->format, format)) {
        decoder_reset(cursor->decoder);
    } else {
        decoder_close(cursor->decoder);
        bool copied = (cursor->format || (cursor->format = avcodec_parameters_alloc())) &&
                      avcodec_parameters_copy(cursor->format, format) >= 0;
        cursor->decoder =
            copied ? decoder_open(&(struct decoder_params){format, .threads = 1}, NULL) : NULL;
    }
    cursor->is_running = cursor->decoder != NULL;
    cursor->given_pts_us = INT64_MIN;
}

bool video_cursor_step(struct video_cursor *cursor, struct video_frame **out)
{
    *out = NULL;
    if ((cursor->is_running || cursor->is_draining) &&
        decoder_receive(cursor->decoder, NULL, out, NULL) && *out) {
        cursor->given_pts_us = (*out)->pts_us;
        return true;
    }
    const struct queued_packet *held = cursor->next;
    cursor->is_draining = cursor->is_running && (!held || held->after_drop);
    if (cursor->is_draining) {
        cursor->is_running = false;
        decoder_send(cursor->decoder, NULL);
        return true;
    }
    if (!held)
        return false;
    if (!cursor->is_running && held->format)
        begin_at(cursor, held->format);
    if (cursor->is_running)
        decoder_send(cursor->decoder, held->packet);
    cursor->sent_dts_us = held->packet->dts;
    cursor->next = held->next;
    return true;
}

void video_cursor_close(struct video_cursor *cursor)
{
    decoder_close(cursor->decoder);
    avcodec_parameters_free(&cursor->format);
    *cursor = (struct video_cursor){0};
}
