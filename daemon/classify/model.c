#include "daemon/classify/model.h"

#include "base/file.h"
#include "daemon/classify/onnx_file.h"

#include <libavutil/frame.h>
#include <libswscale/swscale.h>

#include <math.h>
#include <stdlib.h>

enum {
    MAX_FILE_MEBIBYTES = 512,
    MIN_SIDE = 32,
    MAX_SIDE = 2048,
    PADDING_LEVEL = 114, /* the grey that both families are trained with */
};

static float *make_blank_input(struct network_shape shape, float gain, struct error *error)
{
    size_t count = (size_t)3 * shape.width * shape.height;
    float *input = malloc(count * sizeof *input);
    for (size_t i = 0; input && i < count; i++)
        input[i] = PADDING_LEVEL * gain;
    if (!input)
        error_no_memory(error);
    return input;
}

/* Damaged or overflowing weights give NaN, which would pass for a picture with nobody in it. */
static const struct layout *judge_output(const struct network_output *output,
                                         struct network_shape shape, struct error *error)
{
    const struct layout *layout = layout_recognise(output, shape, error);
    size_t count = layout ? (size_t)output->rows * output->columns : 0;
    int unknown = 0;
    for (size_t i = 0; i < count; i++)
        unknown |= isnan(output->values[i]);
    if (unknown)
        error_set(error, ERROR_INVALID, "its output holds NaN, so its weights may be damaged");
    return unknown ? NULL : layout;
}

/* Runs it once at `shape`, and learns its layout from the result. */
static bool try_shape(struct model *model, struct network_shape shape, struct error *error)
{
    if (shape.width < MIN_SIDE || shape.height < MIN_SIDE || shape.width > MAX_SIDE ||
        shape.height > MAX_SIDE)
        return error_set(error, ERROR_INVALID,
                         "its input is %dx%d; each side must be from %d to %d", shape.width,
                         shape.height, MIN_SIDE, MAX_SIDE);
    struct network_output output;
    float *input = make_blank_input(shape, 1 / 255.0F, error);
    model->shape = shape;
    model->layout = NULL;
    if (input && network_run(model->network, input, shape, &output, error)) {
        model->layout = judge_output(&output, shape, error);
        network_release(&output);
    }
    free(input);
    return model->layout != NULL;
}

static bool open_bytes(struct model *model, uint8_t *bytes, size_t size,
                       enum provider_choice provider, int side, struct error *error)
{
    if (!(model->network = network_open(bytes, size, provider, error)))
        return false;
    struct network_shape own = network_shape(model->network), wanted = {side, side};
    if (!own.width)
        return side ? try_shape(model, wanted, error)
                    : error_set(error, ERROR_INVALID, "it was exported for no particular size");
    if (!try_shape(model, own, error))
        return false;
    if (!side || own.width * own.height <= side * side)
        return true;
    onnx_free_sizes(bytes, size);
    struct model smaller = {.network = network_open(bytes, size, provider, NULL)};
    if (smaller.network && try_shape(&smaller, wanted, NULL) && smaller.layout == model->layout)
        FFSWAP(struct model, smaller, *model);
    model_close(&smaller);
    return true;
}

bool model_open(struct model *model, const char *path, enum provider_choice provider, int side,
                struct error *error)
{
    *model = (struct model){0};
    if (!network_load_runtime(error))
        return false;
    size_t size;
    uint8_t *bytes = file_read_bytes(path, MAX_FILE_MEBIBYTES, &size, error);
    /* Writers put the fields in order, and the first is the format's version. */
    bool ok = bytes &&
              (bytes[0] == 0x08 ||
               error_set(error, ERROR_INVALID, size ? "it is not an ONNX file" : "it is empty")) &&
              open_bytes(model, bytes, size, provider, side, error);
    free(bytes);
    if (ok)
        return true;
    model_close(model);
    if (!error)
        return false;
    enum error_kind kind = error->kind == ERROR_UNAVAILABLE ? ERROR_UNAVAILABLE : ERROR_INVALID;
    return error_set(error, kind, "cannot use the model %s: %s", path, error->message);
}

void model_close(struct model *model)
{
    network_close(model->network);
    *model = (struct model){0};
}

/* Scales the crop to the size that it covers, as planes of green, blue and red. */
static bool convert(const struct crop *crop, AVFrame *out)
{
    const struct vision_picture *picture = &crop->picture;
    const int strides[4] = {picture->width, picture->width / 2, picture->width / 2};
    const uint8_t *planes[4] = {picture->planes[0], picture->planes[1], picture->planes[2]};
    const int *matrix = sws_getCoefficients(SWS_CS_DEFAULT);
    out->width = crop->covered.width;
    out->height = crop->covered.height;
    out->format = AV_PIX_FMT_GBRP;
    struct SwsContext *scaler = sws_getContext(
        picture->width, picture->height, AV_PIX_FMT_YUV420P, out->width, out->height, out->format,
        SWS_BILINEAR | SWS_BITEXACT | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT, NULL, NULL, NULL);
    bool ok = scaler && av_frame_get_buffer(out, 0) == 0 &&
              sws_setColorspaceDetails(scaler, matrix, 1, matrix, 1, 0, 1 << 16, 1 << 16) >= 0 &&
              sws_scale(scaler, planes, strides, 0, picture->height, out->data, out->linesize) > 0;
    sws_freeContext(scaler);
    return ok;
}

static bool fill_input(const struct model *model, const struct crop *crop, float *input,
                       struct error *error)
{
    static const int red_first[] = {2, 0, 1}, blue_first[] = {1, 0, 2};
    const int *order = model->layout->blue_first ? blue_first : red_first;
    float gain = model->layout->gain;
    AVFrame *colours = av_frame_alloc();
    bool ok = colours && convert(crop, colours);
    for (int channel = 0; ok && channel < 3; channel++) {
        int plane = order[channel];
        for (int y = 0; y < colours->height; y++) {
            const uint8_t *from = colours->data[plane] + y * colours->linesize[plane];
            float *to = input + (channel * model->shape.height + y) * model->shape.width;
            for (int x = 0; x < colours->width; x++)
                to[x] = from[x] * gain;
        }
    }
    av_frame_free(&colours);
    return ok || error_no_memory(error);
}

/* From pixels of the input to fractions of the frame, cut to what was shown. */
static struct point place_in_frame(const struct crop *crop, float x, float y)
{
    return (struct point){
        crop->area.x + crop->area.width * fminf(fmaxf(x / crop->covered.width, 0), 1),
        crop->area.y + crop->area.height * fminf(fmaxf(y / crop->covered.height, 0), 1)};
}

static void place_findings(const struct crop *crop, struct look_answer *answer)
{
    int kept = 0;
    for (int i = 0; i < answer->count; i++) {
        struct finding finding = answer->findings[i];
        struct box box = finding.box;
        struct point near = place_in_frame(crop, box.x, box.y);
        struct point far = place_in_frame(crop, box.x + box.width, box.y + box.height);
        finding.box = (struct box){near.x, near.y, far.x - near.x, far.y - near.y};
        if (box_area(finding.box) > 0)
            answer->findings[kept++] = finding;
    }
    answer->count = kept;
    answer->seen = crop->area;
}

bool model_look(const struct model *model, const struct crop *crop, struct look_answer *out,
                struct error *error)
{
    struct network_output output;
    float *input = make_blank_input(model->shape, model->layout->gain, error);
    bool ok = input && fill_input(model, crop, input, error) &&
              network_run(model->network, input, model->shape, &output, error);
    if (ok) {
        /* A graph may give another size for another picture. */
        const struct layout *layout = judge_output(&output, model->shape, error);
        ok = layout && (layout == model->layout ||
                        error_set(error, ERROR_INVALID, "its output has changed its layout"));
        if (ok) {
            layout_find(layout, &output, model->shape, out);
            place_findings(crop, out);
        }
        network_release(&output);
    }
    free(input);
    return ok;
}
