#include "daemon/camera/video_cursor.h"

#include "daemon/ingest/sleep/keyframe.h"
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

static void release_decoder(struct video_cursor *cursor)
{
    if (cursor->loan) {
        /* The next borrower would get a frame that is left in it. */
        struct video_frame *frame;
        while (decoder_receive(cursor->decoder, &cursor->download, &frame, NULL) && frame)
            video_frame_free(frame);
        spare_sessions_return(cursor->loan);
    } else {
        decoder_close(cursor->decoder);
    }
    cursor->decoder = NULL;
    cursor->loan = NULL;
    avcodec_parameters_free(&cursor->format);
}

static void begin_in_software(struct video_cursor *cursor, const AVCodecParameters *format)
{
    if (cursor->decoder && video_same_format(cursor->format, format)) {
        decoder_reset(cursor->decoder);
        return;
    }
    release_decoder(cursor);
    if ((cursor->format = avcodec_parameters_alloc()) &&
        avcodec_parameters_copy(cursor->format, format) >= 0)
        cursor->decoder = decoder_open(&(struct decoder_params){format, .threads = 1}, NULL);
}

static void begin_at(struct video_cursor *cursor, const struct queued_packet *keyframe)
{
    if (cursor->loan)
        release_decoder(cursor);
    struct pooled_decoder *spare = keyframe_is_intact_idr(keyframe)
                                       ? spare_sessions_borrow(cursor->spares, keyframe->format)
                                       : NULL;
    if (spare) {
        release_decoder(cursor);
        cursor->loan = spare;
        cursor->decoder = spare->decoder;
    } else {
        begin_in_software(cursor, keyframe->format);
    }
    cursor->is_running = cursor->decoder != NULL;
    cursor->given_pts_us = INT64_MIN;
}

static bool can_go_on_with(const struct video_cursor *cursor, const struct queued_packet *held)
{
    return held && !held->after_drop &&
           (!cursor->loan || !held->format || pooled_decoder_suits(cursor->loan, held->format));
}

bool video_cursor_step(struct video_cursor *cursor, struct video_frame **out)
{
    *out = NULL;
    if ((cursor->is_running || cursor->is_draining) &&
        decoder_receive(cursor->decoder, &cursor->download, out, NULL) && *out) {
        cursor->given_pts_us = (*out)->pts_us;
        return true;
    }
    const struct queued_packet *held = cursor->next;
    cursor->is_draining = cursor->is_running && !can_go_on_with(cursor, held);
    if (cursor->is_draining) {
        cursor->is_running = false;
        if (decoder_needs_draining(cursor->decoder))
            decoder_send(cursor->decoder, NULL);
        return true;
    }
    if (!held)
        return false;
    if (!cursor->is_running && held->format)
        begin_at(cursor, held);
    if (cursor->is_running)
        decoder_send(cursor->decoder, held->packet);
    cursor->sent_dts_us = held->packet->dts;
    cursor->next = held->next;
    return true;
}

bool video_cursor_is_worth_keeping(const struct video_cursor *cursor)
{
    return cursor->decoder && !cursor->loan;
}

void video_cursor_close(struct video_cursor *cursor)
{
    release_decoder(cursor);
    nvdec_handover_close(&cursor->download);
    *cursor = (struct video_cursor){0};
}
