/* vigil stereo: the disparity map of a rectified pair. */
#include "daemon/commands/commands.h"
#include "daemon/commands/output.h"
#include "daemon/commands/shared_options.h"
#include "daemon/ingest/still.h"
#include "daemon/vision_error.h"

struct stereo_job {
    const char *output;
    bool filtered;
    struct vision_stereo_params params;
    struct still views[2], guide;
    struct image map;
    struct command_stream stream;
    struct vision_stereo *stereo;
};

static bool read_options(const struct arguments *arguments, struct stereo_job *job,
                         struct error *error)
{
    int disparities = 0;
    if (!argument_integer(arguments, "disparities", 2, VISION_STEREO_MAX_DISPARITIES, &disparities,
                          error))
        return false;
    job->params = vision_stereo_defaults(0, 0, disparities);
    job->filtered = !argument_value(arguments, "no-filter");
    job->output = argument_value(arguments, "output");
    if (!av_match_ext(job->output, "png"))
        return error_set(error, ERROR_INVALID, "--output %s: the name must end in .png",
                         job->output);
    struct vision_label_params *filter = &job->params.filter;
    return argument_integer(arguments, "radius", 1, VISION_LABELS_MAX_RADIUS, &filter->radius,
                            error) &&
           argument_integer(arguments, "iterations", 1, VISION_LABELS_MAX_ITERATIONS,
                            &filter->iterations, error) &&
           argument_number(arguments, "edge", 0, 1, &filter->edge_share, error) &&
           argument_number(arguments, "cap", 0, 1, &filter->cap_share, error) &&
           argument_number(arguments, "sigma", 0.1, 1000, &filter->colour_sigma, error) &&
           argument_number(arguments, "falloff", 0.1, 1000, &filter->falloff_radii, error);
}

static bool read_inputs(const char **paths, struct stereo_job *job, struct error *error)
{
    if (!still_read_pair(paths, STILL_GREY, job->views, error))
        return false;
    int width = job->params.width = job->views[0].width;
    int height = job->params.height = job->views[0].height;
    return (!job->filtered || still_read(paths[0], STILL_RGB, &job->guide, error)) &&
           image_create(&job->map, IMAGE_GREY16, width, height, error);
}

static bool compute(struct stereo_job *job, struct error *error)
{
    struct vision_stereo_pair pair = {
        .left = &job->views[0].frame,
        .right = &job->views[1].frame,
        .guide = &job->guide.frame,
        .width = job->map.width,
        .height = job->map.height,
        .finish = job->filtered ? VISION_STEREO_FILTERED : VISION_STEREO_FILLED,
    };
    return vision_ok(vision_stereo_create(job->stream.stream, &job->params, &job->stereo), error) &&
           vision_ok(vision_stereo_match(job->stereo, &pair, (uint16_t *)job->map.planes[0]),
                     error);
}

static enum exit_status run(const struct arguments *arguments)
{
    struct stereo_job job = {0};
    struct error error;
    bool ok = read_options(arguments, &job, &error) &&
              read_inputs(arguments->operands, &job, &error) &&
              command_stream_open(arguments, &job.stream, &error) && compute(&job, &error) &&
              output_write_image(job.output, &job.map, &error);
    vision_stereo_destroy(job.stereo);
    command_stream_close(&job.stream);
    image_free(&job.map);
    still_free(&job.guide);
    still_free(&job.views[0]);
    still_free(&job.views[1]);
    return ok ? EXIT_DONE : command_fail(&error);
}

const struct command stereo_command = {
    .name = "stereo",
    .operands = "LEFT RIGHT",
    .summary = "Measure each pixel's disparity in a rectified pair",
    .details = "The map is a 16-bit PNG of the left view's disparities in pixels, times 256.\n"
               "The options from --radius to --falloff set the edge-aware filter.",
    .min_operands = 2,
    .max_operands = 2,
    .options =
        (const struct command_option[]){
            {.name = "output",
             .value = "OUT.png",
             .help = "the map",
             .letter = 'o',
             .required = true,
             .output = true},
            {.name = "disparities",
             .value = "N",
             .help = "how many shifts to try, from 2 to 256",
             .required = true},
            {.name = "no-filter", .help = "leave out the edge-aware filter"},
            {.name = "radius", .value = "PIXELS", .help = "its window's radius (3)"},
            {.name = "iterations", .value = "N", .help = "how often it runs (1)"},
            {.name = "edge", .value = "SHARE", .help = "the least step that it touches (0.1 of N)"},
            {.name = "cap", .value = "SHARE", .help = "the most that a step counts (0.2 of N)"},
            {.name = "sigma",
             .value = "LEVELS",
             .help = "how far its weights reach in colour (10)"},
            {.name = "falloff", .value = "RADII", .help = "how far they reach in distance (1)"},
            BACKEND_OPTION,
            {0},
        },
    .run = run,
};
