/* Plays files as cameras that borrow their decoders, one after another. Prints for each a line of
 * its frames, their brightest luma, how many came from NVDEC, and the sessions then open.
 *
 *     driver_borrowers BACKEND FILE...      in place of a FILE, "close" closes the idle decoders */
#include "daemon/ingest/file_reader.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "gpu/runtime/backend.h"
#include "tests/support/devices.h"

#include <stdio.h>

enum {
    SIDE = 64,
    MAX_DECODERS = 8,
};

static enum vision_status play(struct vision_stream *stream, const char *path)
{
    static uint8_t planes[3][SIDE * SIDE];
    struct vision_picture picture = {SIDE, SIDE, {planes[0], planes[1], planes[2]}};
    struct decoding_params decoding = {stream->device, stream, .sleeps = true};
    struct file_reader reader;
    struct error error;
    enum vision_status status = VISION_OK;
    int frames = 0, brightest = 0, on_nvdec = 0;
    bool opened = file_reader_open(&reader, path, decoding, &error);
    for (struct video_frame *frame;
         opened && status == VISION_OK && file_reader_next(&reader, &frame, &error) && frame;) {
        status = vision_picture_read(stream, &frame->pixels, &picture);
        for (int i = 0; i < SIDE * SIDE; i++)
            brightest = FFMAX(brightest, planes[0][i]);
        frames++;
        on_nvdec += frame->pixels.on_device;
        decoder_front_report(&reader.front, ACTIVITY_OCCUPIED);
        video_frame_free(frame);
    }
    file_reader_close(&reader);
    const struct nvdec_budget *budget = nvdec_target_of(stream->device, stream).budget;
    printf("%d %d %d %d\n", frames, brightest, on_nvdec, budget ? budget->sessions : 0);
    return status;
}

static enum vision_status play_all(struct vision_stream *stream, char **words)
{
    enum vision_status status = VISION_OK;
    struct decoder_pool *pool = decoder_pool_join(stream->device, MAX_DECODERS);
    for (; *words && status == VISION_OK; words++) {
        if (strcmp(*words, "close") == 0) {
            decoder_pool_leave(pool);
            pool = decoder_pool_join(stream->device, MAX_DECODERS);
        } else {
            status = play(stream, *words);
        }
    }
    decoder_pool_leave(pool);
    return status;
}

int main(int argc, char **argv)
{
    ffmpeg_log_install();
    return argc > 2 ? run_on_backend(argv[1], play_all, argv + 2) : 2;
}
