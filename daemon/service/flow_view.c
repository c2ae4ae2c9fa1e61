#include "daemon/service/flow_view.h"

#include "daemon/camera/result.h"
#include "daemon/vision_error.h"

#include <sys/param.h>

static bool push(struct vision_flow *flow, const struct image *picture, struct error *error)
{
    struct vision_frame frame = {
        .planes = {{picture->planes[0], picture->width, picture->height, picture->width, 1}},
        .channels = 1,
    };
    return vision_ok(vision_flow_push(flow, &frame), error);
}

static bool compute(struct vision_device *device, const struct image pair[2], struct image *out,
                    struct error *error)
{
    int width = pair[0].width, height = pair[0].height;
    struct vision_flow_params params = vision_flow_defaults(VISION_FLOW_FARNEBACK);
    struct vision_stream *stream = NULL;
    struct vision_flow *flow = NULL;
    bool ok = image_create(out, IMAGE_FLOW, width, height, error) &&
              vision_ok(vision_stream_create(device, &stream), error) &&
              vision_ok(vision_flow_create(stream, width, height, &params, &flow), error) &&
              push(flow, &pair[0], error) && push(flow, &pair[1], error) &&
              vision_ok(vision_flow_compute(flow, NULL), error) &&
              vision_ok(vision_flow_read(flow, (struct vision_vector *)out->planes[0]), error);
    vision_flow_destroy(flow);
    vision_stream_destroy(stream);
    return ok;
}

bool flow_view_read(struct supervisor *supervisor, const char *name,
                    const struct view_request *request, struct camera_view *out,
                    struct error *error)
{
    struct camera_loan loan;
    if (!supervisor_borrow(supervisor, name, &loan, error))
        return false;
    struct image pair[2] = {0};
    struct view_request sized = *request;
    sized.height = MAX(sized.height, VISION_MIN_SIDE);
    out->tracks = camera_read_pair(loan.camera, &sized, pair, error);
    supervisor_return(supervisor, &loan);

    bool ok = out->tracks && compute(loan.device, pair, &out->image, error);
    image_free(&pair[0]);
    image_free(&pair[1]);
    if (!ok) {
        image_free(&out->image);
        result_release(out->tracks);
        out->tracks = NULL;
    }
    return ok;
}
