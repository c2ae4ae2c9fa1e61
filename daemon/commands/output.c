#include "daemon/commands/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(const char *path, const struct stat *file)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* Of an option that is given twice, the last counts. */
static bool is_output(const struct arguments *arguments, const struct argument *argument)
{
    return argument->option->output &&
           argument->value == argument_value(arguments, argument->option->name);
}

static bool check_unshared(const struct command *command, const struct arguments *arguments,
                           const struct argument *output, struct error *error)
{
    const char *name = output->option->name, *path = output->value;
    struct stat file;
    if (stat(path, &file) != 0)
        return output_failed(path, error);
    if (S_ISCHR(file.st_mode)) /* such as /dev/null */
        return true;
    if (command->prints && S_ISREG(file.st_mode) && is_file("/dev/stdout", &file))
        return error_set(error, ERROR_INVALID, "--%s and the standard output both name %s", name,
                         path);
    bool is_input = false;
    for (int i = 0; i < arguments->operand_count; i++)
        is_input |= is_file(arguments->operands[i], &file);
    for (int i = 0; i < arguments->given_count; i++) {
        const struct argument *other = &arguments->given[i];
        if (other == output || !is_file(other->value, &file))
            continue;
        if (is_output(arguments, other))
            return error_set(error, ERROR_INVALID, "--%s and --%s both name %s", name,
                             other->option->name, path);
        is_input |= !other->option->output;
    }
    return !is_input ||
           error_set(error, ERROR_INVALID, "--%s would overwrite %s, which this command also uses",
                     name, path);
}

/* A new file exists for the time of the check, since only then do all of its names lead to it. */
static bool check_output(const struct command *command, const struct arguments *arguments,
                         const struct argument *output, struct error *error)
{
    const char *path = output->value;
    struct stat file;
    bool is_new = stat(path, &file) != 0;
    /* Opening and closing a pipe would tell its reader that nothing more comes. */
    if (is_new || !S_ISFIFO(file.st_mode)) {
        int descriptor = open(path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666);
        if (descriptor < 0)
            return output_failed(path, error);
        close(descriptor);
    }
    bool ok = check_unshared(command, arguments, output, error);
    char *created = is_new ? realpath(path, NULL) : NULL;
    if (created)
        unlink(created);
    free(created);
    return ok;
}

bool outputs_check(const struct command *command, const struct arguments *arguments,
                   struct error *error)
{
    for (int i = 0; i < arguments->given_count; i++)
        if (is_output(arguments, &arguments->given[i]) &&
            !check_output(command, arguments, &arguments->given[i], error))
            return false;
    return true;
}

bool output_failed(const char *path, struct error *error)
{
    return error_set(error, ERROR_FAILED, "cannot write %s: %m", path);
}

bool output_write(const char *path, const void *bytes, size_t size, struct error *error)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return output_failed(path, error);
    bool written = fwrite(bytes, 1, size, file) == size;
    return (fclose(file) == 0 && written) || output_failed(path, error);
}

bool output_write_as(const char *path, image_encoder *encode, const struct image *image,
                     struct error *error)
{
    struct encoded file = {0};
    bool ok = encode(image, &file, error) && output_write(path, file.bytes, file.size, error);
    free(file.bytes);
    return ok;
}

bool output_write_image(const char *path, const struct image *image, struct error *error)
{
    return output_write_as(path, av_match_ext(path, "jpg,jpeg") ? jpeg_encode : png_encode, image,
                           error);
}
