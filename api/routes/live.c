/* Routes for a camera's newest frame. */
#include "api/http/stream.h"
#include "api/routes/render.h"
#include "api/routes/routes.h"
#include "config/values/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool get_product(struct request *request, struct error *error)
{
    enum product product = request->route->product;
    const struct camera_service *cameras = request->cameras;
    struct variant variant;
    if (!render_parse(request, product, &variant, error))
        return false;
    const struct tracks *newest = cameras->acquire_tracks(cameras->context, request->camera, error);
    if (!newest)
        return false;
    struct rendering *rendering =
        render(request->server, &variant, newest, request->deadline_s, error);
    cameras->release_tracks(cameras->context, newest);
    if (!rendering)
        return false;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        rendering->file.size, rendering->file.bytes, rendering_release, rendering);
    if (!reply_response(request, response, product_type(product), rendering->file.size, error)) {
        rendering_release(rendering);
        return false;
    }
    reply_header(request, "X-Frame", "%" PRIu64, rendering->frame);
    reply_header(request, "X-Frame-Age", "%.3f", fmax(clock_wall_s() - rendering->time, 0));
    return true;
}

bool get_frame(struct request *request, struct error *error)
{
    request->cameras->watch(request->cameras->context, request->camera);
    return get_product(request, error);
}

#define BOUNDARY "vigil-picture"

struct picture_stream {
    struct stream stream;
    struct variant variant;
    double interval_s, due_s;
    uint64_t sent_frame; /* 0 before the first */
};

/* The boundary follows each picture, because browsers show one only when they see it. */
static void write_picture(struct picture_stream *self, const struct rendering *rendering,
                          AVBPrint *out)
{
    if (!self->sent_frame)
        av_bprintf(out, "--" BOUNDARY "\r\n");
    av_bprintf(out,
               "Content-Type: image/jpeg\r\nContent-Length: %zu\r\nX-Frame: %" PRIu64 "\r\n\r\n",
               rendering->file.size, rendering->frame);
    av_bprint_append_data(out, (const char *)rendering->file.bytes, rendering->file.size);
    av_bprintf(out, "\r\n--" BOUNDARY "\r\n");
    self->sent_frame = rendering->frame;
}

static bool produce_picture(struct stream *stream, AVBPrint *out, bool overdue)
{
    const double poll_s = 0.015;
    struct picture_stream *self = (struct picture_stream *)stream;
    const struct camera_service *cameras = &stream->server->cameras;
    double now_s = clock_monotonic_s();
    cameras->watch(cameras->context, self->variant.camera);
    if (now_s < self->due_s && !overdue)
        return stream_pause(stream, fmin(self->due_s - now_s, 0.25));

    /* The stream ends with the camera's picture: a frozen view would pass for a quiet scene. */
    struct error error;
    const struct tracks *newest =
        cameras->acquire_tracks(cameras->context, self->variant.camera, &error);
    if (!newest)
        return false;
    struct rendering *rendering =
        overdue || newest->frame != self->sent_frame
            ? render(stream->server, &self->variant, newest, now_s + REQUEST_DEADLINE_S, &error)
            : NULL;
    cameras->release_tracks(cameras->context, newest);
    if (!rendering)
        return !overdue && stream_pause(stream, poll_s);
    write_picture(self, rendering, out);
    rendering_release(rendering);
    self->due_s = fmax(self->due_s, now_s - poll_s) + self->interval_s;
    return true;
}

bool get_picture_stream(struct request *request, struct error *error)
{
    const struct camera_service *cameras = request->cameras;
    const char *rate_text = target_value(&request->target, "fps");
    double rate = 30;
    struct variant variant;
    if (rate_text && !parse_number(rate_text, 0.1, 60, &rate, error))
        return error_prefix(error, "fps");
    if (!render_parse(request, PRODUCT_SNAPSHOT, &variant, error))
        return false;
    const struct tracks *newest = cameras->acquire_tracks(cameras->context, request->camera, error);
    if (!newest)
        return false;
    cameras->release_tracks(cameras->context, newest);

    struct picture_stream *self = malloc(sizeof *self);
    if (!self)
        return error_no_memory(error);
    *self = (struct picture_stream){
        .stream.produce = produce_picture, .variant = variant, .interval_s = 1 / rate};
    return reply_stream(request, &self->stream, "multipart/x-mixed-replace; boundary=" BOUNDARY,
                        error);
}
