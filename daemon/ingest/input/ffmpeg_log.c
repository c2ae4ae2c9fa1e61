#include "daemon/ingest/input/ffmpeg_log.h"

#include "daemon/ingest/input/address.h"
#include "daemon/log.h"

#include <libavcodec/avcodec.h>
#include <libavutil/avstring.h>
#include <libavutil/log.h>
#include <libavutil/macros.h>

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct {
    const char *camera;
    const struct address *address;
    unsigned signs;
} current;

static unsigned sign_of(const char *format)
{
    static const struct {
        const char *start;
        enum ffmpeg_sign sign;
    } known[] = {
        {"RTP: missed", FFMPEG_SIGN_LOSS},
        {"Frame num gap", FFMPEG_SIGN_LOSS},
        {"Could not find ref with POC", FFMPEG_SIGN_LOSS},
        {"Failed to resolve hostname", FFMPEG_SIGN_UNKNOWN_HOST},
        {"Peer certificate failed", FFMPEG_SIGN_CERTIFICATE},
        {"The certificate's owner", FFMPEG_SIGN_CERTIFICATE},
        {"No credentials set", FFMPEG_SIGN_LOGIN},
        {"Incorrect username", FFMPEG_SIGN_LOGIN},
        {"Authentication failed", FFMPEG_SIGN_LOGIN},
        {"File ended prematurely", FFMPEG_SIGN_CUT_SHORT},
        {"moov atom not found", FFMPEG_SIGN_CUT_SHORT},
    };
    for (size_t i = 0; i < FF_ARRAY_ELEMS(known); i++)
        if (av_strstart(format, known[i].start, NULL))
            return known[i].sign;
    return 0;
}

static void note_sign(const void *object, unsigned sign)
{
    const AVCodecContext *codec = object;
    if (sign && object && *(const AVClass *const *)object == avcodec_get_class() &&
        (codec->active_thread_type & FF_THREAD_FRAME) && codec->opaque)
        atomic_fetch_or((atomic_uint *)codec->opaque, sign);
    else
        current.signs |= sign;
}

__attribute__((format(printf, 3, 0))) static void forward(void *object, int level,
                                                          const char *format, va_list arguments)
{
    note_sign(object, sign_of(format));
    if ((level & 0xff) > AV_LOG_WARNING) /* the higher bits ask for a colour */
        return;

    char line[1024];
    /* A line that was cut might end in half a secret, which scrubbing would not recognise. */
    if (vsnprintf(line, sizeof line, format, arguments) >= (int)sizeof line)
        return;
    if (strstr(line, "certificate verify failed")) /* OpenSSL's wording arrives as an argument */
        current.signs |= FFMPEG_SIGN_CERTIFICATE;
    if (strstr(line, "CUDA_ERROR_OUT_OF_MEMORY"))
        current.signs |= FFMPEG_SIGN_GPU_FULL;
    if (current.address)
        address_scrub(current.address, line);
    line[strcspn(line, "\n")] = '\0';
    if (current.camera)
        log_debug("%s: FFmpeg: %s", current.camera, line);
    else
        log_debug("FFmpeg: %s", line);
}

void ffmpeg_log_install(void)
{
    av_log_set_callback(forward);
}

void ffmpeg_log_set_camera(const char *camera, const struct address *address)
{
    current.camera = camera;
    current.address = address;
}

unsigned ffmpeg_log_take_signs(void)
{
    unsigned signs = current.signs;
    current.signs = 0;
    return signs;
}
