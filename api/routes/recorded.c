/* The recorded frame of a time. */
#include "api/image/codec.h"
#include "api/routes/render.h"
#include "api/routes/routes.h"
#include "config/values/values.h"

static bool parse_moment(const struct request *request, double *time, struct error *error)
{
    const char *text = target_value(&request->target, "time");
    if (!text)
        return error_set(error, ERROR_INVALID, "time: say when, such as time=-10min");
    return parse_time(text, request->now_s, time, error) || error_prefix(error, "time");
}

bool get_recorded_picture(struct request *request, struct error *error)
{
    const struct camera_service *cameras = request->cameras;
    struct semaphore *decoders = &request->server->semaphores[SEMAPHORE_COMPUTE];
    struct variant variant;
    double time = 0;
    if (!render_parse(request, PRODUCT_SNAPSHOT, &variant, error) ||
        !parse_moment(request, &time, error) ||
        !semaphore_acquire(decoders, request->deadline_s, error))
        return false;
    struct image picture = {0};
    struct encoded file;
    bool made = cameras->read_recorded(cameras->context, request->camera, time, variant.width,
                                       &picture, error) &&
                jpeg_encode(&picture, &file, error);
    semaphore_release(decoders);
    image_free(&picture);
    return made && reply_bytes(request, "image/jpeg", file.bytes, file.size, error);
}
