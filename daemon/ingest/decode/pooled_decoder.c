#include "daemon/ingest/decode/pooled_decoder.h"

#include "daemon/ingest/decode/sps.h"
#include "daemon/ingest/input/stream_format.h"
#include "daemon/vision_error.h"

bool pooled_decoder_open(struct pooled_decoder *pooled, struct vision_device *gpu,
                         const AVCodecParameters *format, struct error *error)
{
    pooled_decoder_close(pooled);
    if (!(pooled->format = avcodec_parameters_alloc()) ||
        avcodec_parameters_copy(pooled->format, format) < 0)
        return error_no_memory(error);
    if (gpu && !vision_ok(vision_stream_create(gpu, &pooled->stream), error))
        return false;
    struct decoder_params params = {.format = format,
                                    .nvdec = nvdec_target_of(gpu, pooled->stream),
                                    .analyser = gpu,
                                    .threads = decoder_live_threads(format)};
    return (pooled->decoder = decoder_open(&params, error)) != NULL;
}

void pooled_decoder_close(struct pooled_decoder *pooled)
{
    struct vision_exclusive_call call;
    vision_exclusive_begin(&call);
    decoder_close(pooled->decoder);
    vision_exclusive_end(&call);
    vision_stream_destroy(pooled->stream);
    avcodec_parameters_free(&pooled->format);
    pooled->decoder = NULL;
    pooled->stream = NULL;
}

bool pooled_decoder_suits(const struct pooled_decoder *pooled, const AVCodecParameters *format)
{
    const AVCodecParameters *own = pooled->format;
    return own && own->codec_id == format->codec_id && own->width == format->width &&
           own->height == format->height &&
           pixel_aspect_equal(own->sample_aspect_ratio, format->sample_aspect_ratio) &&
           parameter_sets_equal(own, format->extradata, (size_t)format->extradata_size);
}

/* Where a slice is missing, H.264 decoders paint over the gap, unless the picture is a field. Those
 * for H.265, NVDEC's too, leave what the buffer held: the last borrower's picture. */
bool pooled_decoder_can_pass_on(const AVCodecParameters *format)
{
    return sps_is_frame_coded(format);
}
