#include "daemon/commands/shared_options.h"

#include "config/load.h"
#include "daemon/vision_error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_file(const char *path, struct camera_settings *out, struct error *error)
{
    const char *file_name = basename(path);
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(file_name, "."), file_name);
    if (name_check(name, NULL))
        memcpy(out->name, name, sizeof name);

    struct problems problems = {0};
    bool ok = config_read_camera(path, out, &problems);
    if (problems.text)
        fputs(problems.text, stderr);
    problems_clear(&problems);
    return ok || error_set(error, ERROR_INVALID, "cannot use %s", path);
}

bool command_camera_settings(const struct arguments *arguments, struct camera_settings *out,
                             struct error *error)
{
    camera_settings_init(out);
    snprintf(out->name, sizeof out->name, "cam1");
    const char *path = argument_value(arguments, "camera");
    if (path && !read_file(path, out, error))
        return false;

    const char **assignments = calloc(arguments->given_count + 1, sizeof *assignments);
    if (!assignments)
        return error_no_memory(error);
    int count = 0;
    while ((assignments[count] = argument_value_at(arguments, "set", count)))
        count++;
    bool ok = camera_settings_assign(out, assignments, count, error);
    free(assignments);
    return ok;
}

bool command_stream_open(const struct arguments *arguments, struct command_stream *out,
                         struct error *error)
{
    static const char *const names[] = {
        [BACKEND_AUTO] = "auto", [BACKEND_CUDA] = "cuda", [BACKEND_CPU] = "cpu", NULL};
    *out = (struct command_stream){0};
    int choice = BACKEND_AUTO;
    if (!argument_choice(arguments, "backend", names, &choice, error) ||
        !devices_open(&out->devices, choice, 1, error))
        return false;
    out->device = out->devices.list[0];
    return vision_ok(vision_stream_create(out->device, &out->stream), error);
}

void command_stream_close(struct command_stream *stream)
{
    if (stream->stream)
        vision_stream_destroy(stream->stream);
    devices_close(&stream->devices);
    *stream = (struct command_stream){0};
}
