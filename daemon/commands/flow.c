/* vigil flow: dense optical flow between two pictures. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/image/flow.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/output.h"
#include "daemon/commands/shared_options.h"
#include "daemon/ingest/still.h"
#include "daemon/vision_error.h"

struct flow_job {
    const char *output, *quality_output, *initial;
    struct vision_flow_params params;
    int measure;
    struct still pictures[2];
    struct image field;
    struct command_stream stream;
    struct vision_flow *flow;
};

static bool read_params(const struct arguments *arguments, struct vision_flow_params *params,
                        struct error *error)
{
    static const char *const methods[] = {"farneback", "lk", NULL};
    int method = VISION_FLOW_FARNEBACK;
    if (!argument_choice(arguments, "method", methods, &method, error))
        return false;
    *params = vision_flow_defaults(method);
    if (method == VISION_FLOW_LK &&
        (argument_value(arguments, "radius") || argument_value(arguments, "sigma")))
        return error_set(error, ERROR_INVALID,
                         "--radius and --sigma apply only to --method farneback");
    if (!argument_integer(arguments, "levels", 1, VISION_FLOW_MAX_LEVELS, &params->levels, error) ||
        !argument_integer(arguments, "window", 3, VISION_FLOW_MAX_WINDOW, &params->window, error) ||
        !argument_integer(arguments, "iterations", 1, 100, &params->iterations, error) ||
        !argument_integer(arguments, "radius", 5, 7, &params->radius, error))
        return false;
    bool classic = argument_value(arguments, "classic");
    double scale = params->pyramid_scale, damping = classic ? 0 : params->damping;
    double sigma = params->radius == 7 ? 1.5 : params->sigma;
    if (!argument_number(arguments, "scale", 0.1, 0.95, &scale, error) ||
        !argument_number(arguments, "damping", 0, 100, &damping, error) ||
        !argument_number(arguments, "sigma", 0.5, 5, &sigma, error))
        return false;
    /* With finer steps it takes more levels to reach as far. */
    if (!argument_value(arguments, "levels"))
        params->levels =
            (int)fmin(VISION_FLOW_MAX_LEVELS,
                      1 + round((params->levels - 1) * logf(params->pyramid_scale) / log(scale)));
    params->fast_pyramid = !classic && scale == 0.5;
    params->gaussian_window = argument_value(arguments, "gaussian");
    params->pyramid_scale = (float)scale;
    params->damping = (float)damping;
    params->sigma = (float)sigma;
    return true;
}

static bool check_suffix(const struct arguments *arguments, const char *option, const char *suffix,
                         struct error *error)
{
    const char *path = argument_value(arguments, option);
    if (path && !av_match_ext(path, suffix) && !av_match_ext(path, "png"))
        return error_set(error, ERROR_INVALID, "--%s %s: the name must end in .%s or .png", option,
                         path, suffix);
    return true;
}

static bool read_options(const struct arguments *arguments, struct flow_job *job,
                         struct error *error)
{
    static const char *const measures[] = {"error", "eigenvalue", NULL};
    job->output = argument_value(arguments, "output");
    job->quality_output = argument_value(arguments, "quality");
    job->initial = argument_value(arguments, "initial");
    if (argument_value(arguments, "measure") && !job->quality_output)
        return error_set(error, ERROR_INVALID, "--measure needs --quality FILE");
    return read_params(arguments, &job->params, error) &&
           argument_choice(arguments, "measure", measures, &job->measure, error) &&
           check_suffix(arguments, "output", "flo", error) &&
           check_suffix(arguments, "quality", "pfm", error);
}

static bool read_initial(const char *path, struct image *field, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, ERROR_NOT_FOUND, "cannot read %s: %m", path);
    /* One byte more shows a file that is too long. */
    size_t capacity = flow_field_bytes(field->width, field->height) + 1;
    uint8_t *bytes = malloc(capacity);
    struct error cause;
    bool ok = bytes ? flow_decode_field(bytes, fread(bytes, 1, capacity, file), field, &cause)
                    : error_no_memory(&cause);
    free(bytes);
    fclose(file);
    return ok || error_set(error, cause.kind, "%s: %s", path, cause.message);
}

static bool read_inputs(const char **paths, struct flow_job *job, struct error *error)
{
    const struct still *first = job->pictures;
    return still_read_pair(paths, STILL_GREY, job->pictures, error) &&
           image_create(&job->field, IMAGE_FLOW, first->width, first->height, error) &&
           (!job->initial || read_initial(job->initial, &job->field, error));
}

static bool compute(struct flow_job *job, struct error *error)
{
    struct vision_vector *field = (struct vision_vector *)job->field.planes[0];
    return vision_ok(vision_flow_create(job->stream.stream, job->field.width, job->field.height,
                                        &job->params, &job->flow),
                     error) &&
           vision_ok(vision_flow_push(job->flow, &job->pictures[0].frame), error) &&
           vision_ok(vision_flow_push(job->flow, &job->pictures[1].frame), error) &&
           vision_ok(vision_flow_compute(job->flow, job->initial ? field : NULL), error) &&
           vision_ok(vision_flow_read(job->flow, field), error);
}

static bool write_flow(const struct flow_job *job, struct error *error)
{
    return output_write_as(
        job->output, av_match_ext(job->output, "flo") ? flow_encode_field : flow_encode_picture,
        &job->field, error);
}

/* A portable float map: little-endian, with the bottom row first. */
static bool write_floats(const char *path, const float *values, int width, int height,
                         struct error *error)
{
    enum {
        HEADER_BYTES = 32
    };
    size_t row_bytes = width * sizeof *values;
    char *bytes = malloc(HEADER_BYTES + row_bytes * height);
    if (!bytes)
        return error_no_memory(error);
    size_t size = snprintf(bytes, HEADER_BYTES, "Pf\n%d %d\n-1.0\n", width, height);
    for (int y = height - 1; y >= 0; y--, size += row_bytes)
        memcpy(bytes + size, values + (size_t)y * width, row_bytes);
    bool ok = output_write(path, bytes, size, error);
    free(bytes);
    return ok;
}

static bool write_quality(struct flow_job *job, struct error *error)
{
    /* The field has been written, and has room for the floats and for 16-bit copies after them. */
    int width = job->field.width, height = job->field.height;
    size_t count = (size_t)width * height;
    float *values = (float *)job->field.planes[0];
    if (!vision_ok(vision_flow_quality(job->flow, job->measure, values), error))
        return false;
    if (av_match_ext(job->quality_output, "pfm"))
        return write_floats(job->quality_output, values, width, height, error);
    uint16_t *samples = (uint16_t *)(values + count);
    float scale = job->measure == VISION_FLOW_ERROR ? 256 : 10000;
    for (size_t i = 0; i < count; i++)
        samples[i] = (uint16_t)fminf(values[i] * scale + 0.5F, UINT16_MAX);
    struct image image = {IMAGE_GREY16, width, height, {(uint8_t *)samples}};
    return output_write_image(job->quality_output, &image, error);
}

static enum exit_status run(const struct arguments *arguments)
{
    struct flow_job job = {0};
    struct error error;
    bool ok = read_options(arguments, &job, &error) &&
              read_inputs(arguments->operands, &job, &error) &&
              command_stream_open(arguments, &job.stream, &error) && compute(&job, &error) &&
              write_flow(&job, &error) && (!job.quality_output || write_quality(&job, &error));
    vision_flow_destroy(job.flow);
    command_stream_close(&job.stream);
    image_free(&job.field);
    still_free(&job.pictures[0]);
    still_free(&job.pictures[1]);
    return ok ? EXIT_DONE : command_fail(&error);
}

const struct command flow_command = {
    .name = "flow",
    .operands = "FIRST SECOND",
    .summary = "Measure each pixel's movement between two pictures",
    .min_operands = 2,
    .max_operands = 2,
    .options =
        (const struct command_option[]){
            {.name = "output",
             .value = "FILE",
             .help = "the field (.flo) or a colour wheel (.png)",
             .letter = 'o',
             .required = true,
             .output = true},
            {.name = "method", .value = "farneback|lk", .help = "how to compare (farneback)"},
            {.name = "quality",
             .value = "FILE",
             .help = "each pixel's quality (.pfm or .png)",
             .output = true},
            {.name = "measure", .value = "error|eigenvalue", .help = "which quality (error)"},
            {.name = "initial", .value = "FILE.flo", .help = "the field to start from"},
            {.name = "levels", .value = "N", .help = "pyramid levels, full size included (6)"},
            {.name = "scale", .value = "RATIO", .help = "each level's size over the last's (0.5)"},
            {.name = "window", .value = "PIXELS", .help = "the odd side of the window (13)"},
            {.name = "gaussian", .help = "weight the window instead of using a box"},
            {.name = "iterations", .value = "N", .help = "iterations at each level (5)"},
            {.name = "damping",
             .value = "X",
             .help = "how much plain areas follow their neighbours (0.02; lk 1)"},
            {.name = "radius", .value = "5|7", .help = "the radius of Farneback's fit (5)"},
            {.name = "sigma",
             .value = "PIXELS",
             .help = "the width of its weights (1.1; radius 7: 1.5)"},
            {.name = "classic", .help = "no damping and a Gaussian pyramid, as in OpenCV"},
            BACKEND_OPTION,
            {0},
        },
    .run = run,
};
