/* vigil segment: selects a region of a picture from clicks or strokes. */
#include "api/image/overlay.h"
#include "config/values/values.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/output.h"
#include "daemon/commands/shared_options.h"
#include "daemon/ingest/still.h"
#include "daemon/service/selection.h"
#include "daemon/vision_error.h"

#include <string.h>

struct segment_job {
    const char *path;
    struct still picture;
    struct image marks, start, mask;
    struct command_stream compute;
};

/* The grey file that `option` names, if it was given. It must have the picture's size. */
static bool read_layer(const struct arguments *arguments, const char *option,
                       const struct segment_job *job, struct image *out, struct error *error)
{
    const char *path = argument_value(arguments, option);
    struct still file = {0};
    bool ok = !path ||
              (still_read(path, STILL_GREY, &file, error) &&
               still_check_sizes((const char *[]){job->path, path}, &job->picture, &file, error) &&
               image_create(out, IMAGE_GREY8, file.width, file.height, error));
    if (ok && path)
        memcpy(out->planes[0], file.data, (size_t)file.width * file.height);
    still_free(&file);
    return ok;
}

static bool add_clicks(const struct arguments *arguments, const char *option, struct image *marks,
                       struct error *error)
{
    const char *text;
    for (int i = 0; (text = argument_value_at(arguments, option, i)); i++) {
        struct polygon clicks;
        if (!parse_points(text, &clicks, error))
            return error_set(error, ERROR_INVALID, "--%s %s: %s", option, text, error->message);
        for (int j = 0; j < clicks.count; j++)
            selection_mark(marks,
                           &(struct stroke){strcmp(option, "object") == 0, 1, &clicks.points[j]});
    }
    return true;
}

static bool read_inputs(const struct arguments *arguments, struct segment_job *job,
                        struct error *error)
{
    if (!argument_value(arguments, "object") && !argument_value(arguments, "marks") &&
        !argument_value(arguments, "start"))
        return error_set(error, ERROR_INVALID,
                         "nothing is marked; give --object X,Y or --marks FILE");
    if (!still_read(job->path, STILL_RGB, &job->picture, error) ||
        !read_layer(arguments, "marks", job, &job->marks, error) ||
        !read_layer(arguments, "start", job, &job->start, error))
        return false;
    int width = job->picture.width, height = job->picture.height;
    if (!job->marks.planes[0]) {
        if (!image_create(&job->marks, IMAGE_GREY8, width, height, error))
            return false;
        memset(job->marks.planes[0], VISION_UNMARKED, (size_t)width * height);
    }
    return add_clicks(arguments, "object", &job->marks, error) &&
           add_clicks(arguments, "background", &job->marks, error) &&
           image_create(&job->mask, IMAGE_GREY8, width, height, error);
}

static bool write_highlight(const char *path, const struct segment_job *job, struct error *error)
{
    struct image rgb = {IMAGE_RGB, job->mask.width, job->mask.height, {job->picture.data}};
    struct image picture = {0};
    bool ok = image_convert(&rgb, &picture, error);
    if (ok)
        overlay_selection(&picture, &job->mask);
    ok = ok && output_write_image(path, &picture, error);
    image_free(&picture);
    return ok;
}

static enum exit_status segment(const struct arguments *arguments)
{
    struct segment_job job = {.path = arguments->operands[0]};
    const char *highlight = argument_value(arguments, "highlight");
    double sigma = VISION_DEFAULT_SIGMA;
    struct error error;
    bool ok =
        argument_number(arguments, "sigma", VISION_MIN_SIGMA, VISION_MAX_SIGMA, &sigma, &error) &&
        read_inputs(arguments, &job, &error) &&
        command_stream_open(arguments, &job.compute, &error);

    struct vision_segment_params params = {job.marks.planes[0], job.start.planes[0], (float)sigma};
    ok = ok &&
         vision_ok(
             vision_segment(job.compute.stream, &job.picture.frame, &params, job.mask.planes[0]),
             &error) &&
         output_write_image(argument_value(arguments, "output"), &job.mask, &error) &&
         (!highlight || write_highlight(highlight, &job, &error));

    command_stream_close(&job.compute);
    image_free(&job.marks);
    image_free(&job.start);
    image_free(&job.mask);
    still_free(&job.picture);
    return ok ? EXIT_DONE : command_fail(&error);
}

const struct command segment_command = {
    .name = "segment",
    .operands = "IMAGE",
    .summary = "Select a region of a picture from clicks or strokes",
    .details = "Points are fractions of the picture, 0 to 1 from the top left.",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const struct command_option[]){
            {.name = "object", .value = "X,Y...", .help = "clicks on the region", .points = true},
            {.name = "background", .value = "X,Y...", .help = "clicks outside it", .points = true},
            {.name = "marks",
             .value = "MARKS.png",
             .help = "255 object, 128 background, 0 unmarked"},
            {.name = "start", .value = "MASK.png", .help = "a selection to add to or take from"},
            {.name = "sigma", .value = "LEVELS", .help = "how far a marked colour reaches (5)"},
            {.name = "output",
             .value = "MASK.png",
             .help = "the selection: 255 inside, 0 outside",
             .letter = 'o',
             .required = true,
             .output = true},
            {.name = "highlight",
             .value = "OUT.jpg",
             .help = "the picture, tinted where selected",
             .output = true},
            BACKEND_OPTION,
            {0},
        },
    .run = segment,
};
