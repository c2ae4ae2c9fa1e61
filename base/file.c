#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_read(struct error *error)
{
    enum error_kind kind = errno == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED;
    if (errno == ENOMEM || errno == EMFILE || errno == ENFILE)
        kind = ERROR_UNAVAILABLE;
    if (errno != EACCES)
        return error_set(error, kind, "cannot read the file: %m");
    /* Whoever reads this is often root, and can read the file. */
    struct passwd entry, *user = NULL;
    char buffer[4096];
    getpwuid_r(geteuid(), &entry, buffer, sizeof buffer, &user);
    return error_set(error, ERROR_FAILED, "cannot read the file as %s: %s",
                     user ? user->pw_name : "this user", strerror(EACCES));
}

bool file_is_readable(const char *path, struct error *error)
{
    return access(path, R_OK) == 0 || cannot_read(error);
}

static void *read_open_file(FILE *file, int max_mebibytes, size_t *size, struct error *error)
{
    struct stat status = {0};
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode)) {
        error_set(error, ERROR_INVALID, "this is %s",
                  S_ISDIR(status.st_mode) ? "a folder; name the file in it" : "not a regular file");
        return NULL;
    }
    if (status.st_size > (off_t)max_mebibytes << 20) {
        error_set(error, ERROR_TOO_LARGE, "the file is larger than the limit of %d MiB",
                  max_mebibytes);
        return NULL;
    }
    void *bytes = calloc(status.st_size + 1, 1);
    if (!bytes) {
        error_no_memory(error);
        return NULL;
    }
    *size = fread(bytes, 1, status.st_size, file);
    if (!ferror(file))
        return bytes;
    cannot_read(error);
    free(bytes);
    return NULL;
}

void *file_read_bytes(const char *path, int max_mebibytes, size_t *size, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file) {
        cannot_read(error);
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    void *bytes = read_open_file(file, max_mebibytes, size, error);
    fclose(file);
    return bytes;
}

char *file_read(const char *path, struct error *error)
{
    size_t size;
    char *text = file_read_bytes(path, FILE_MAX_BYTES >> 20, &size, error);
    if (!text || strlen(text) == size)
        return text;
    error_set(error, ERROR_INVALID,
              "the file holds zero bytes, as UTF-16 or a damaged file does; save it as UTF-8");
    free(text);
    return NULL;
}

const char *skip_byte_order_mark(const char *text)
{
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

static bool cannot_write(struct error *error)
{
    enum error_kind kind = ERROR_FAILED;
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        kind = ERROR_UNAVAILABLE;
    else if (errno == EACCES || errno == EPERM || errno == EROFS || errno == EBUSY)
        kind = ERROR_CONFLICT;
    return error_set(error, kind, "cannot replace the file: %m");
}

static bool fill(int descriptor, const struct stat *original, const char *text)
{
    /* Only root may give a file away, but its group can often be kept. */
    if (fchown(descriptor, original->st_uid, original->st_gid) != 0 &&
        fchown(descriptor, -1, original->st_gid) != 0 && errno != EPERM && errno != EINVAL)
        return false;
    return fchmod(descriptor, original->st_mode & 07777) == 0 &&
           dprintf(descriptor, "%s", text) >= 0 && fsync(descriptor) == 0;
}

static bool still_holds(const char *path, const char *expected, struct error *error)
{
    char *current = file_read(path, error);
    if (!current)
        return false;
    bool same = strcmp(current, expected) == 0;
    free(current);
    return same || error_set(error, ERROR_STALE, "the file was edited at the same moment");
}

static bool replace_in(const char *directory, const char *path, const char *expected,
                       const char *text, struct error *error)
{
    struct stat original;
    if (stat(path, &original) != 0)
        return cannot_write(error);
    if (!(original.st_mode & 0222))
        return error_set(error, ERROR_CONFLICT, "the file is read-only");
    char temporary[PATH_MAX + 32];
    snprintf(temporary, sizeof temporary, "%s.vigil-XXXXXX", directory);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return cannot_write(error);
    /* Compared after the slow sync, to leave an editor the least time to slip in between. */
    bool done = (fill(descriptor, &original, text) || cannot_write(error)) &&
                still_holds(path, expected, error) &&
                (rename(temporary, path) == 0 || cannot_write(error));
    close(descriptor);
    if (!done)
        unlink(temporary);
    return done;
}

/* With its last slash; empty when the path has none. */
static struct span folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (struct span){path, slash ? slash + 1 : path};
}

bool file_replace(const char *path, const char *expected, const char *text, struct error *error)
{
    if (strlen(text) > FILE_MAX_BYTES)
        return error_set(error, ERROR_TOO_LARGE, "the file would pass the limit of 1 MiB");
    char target[PATH_MAX], directory[PATH_MAX];
    if (!realpath(path, target))
        return cannot_write(error);
    span_copy(folder_of(target), directory, sizeof directory);
    int folder = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return cannot_write(error);
    /* Shards share the folder. A file system without locks still has the comparison. */
    flock(folder, LOCK_EX);
    bool done = replace_in(directory, target, expected, text, error);
    if (done)
        fsync(folder);
    close(folder);
    return done;
}

bool file_create(const char *path, const struct stat *ownership, const char *text,
                 struct error *error)
{
    char directory[PATH_MAX], temporary[PATH_MAX + 32];
    if (!path_resolve(".", path, directory, sizeof directory, error))
        return false;
    snprintf(temporary, sizeof temporary, "%s/.vigil-XXXXXX", directory);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    /* Unlike rename(), link() never replaces a file. */
    bool done = descriptor >= 0 && fill(descriptor, ownership, text) && link(temporary, path) == 0;
    if (!done)
        error_set(error, errno == EEXIST ? ERROR_CONFLICT : ERROR_FAILED,
                  "cannot create the file: %m");
    if (descriptor < 0)
        return false;
    close(descriptor);
    unlink(temporary);
    int folder = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return done;
}

bool path_resolve(const char *path, const char *origin, char *out, size_t size, struct error *error)
{
    struct span base = folder_of(origin && path[0] != '/' ? origin : "");
    if (scan_literal(&path, "$CREDENTIALS_DIRECTORY") ||
        scan_literal(&path, "${CREDENTIALS_DIRECTORY}")) {
        const char *credentials = getenv("CREDENTIALS_DIRECTORY");
        if (!credentials)
            return error_set(error, ERROR_INVALID,
                             "$CREDENTIALS_DIRECTORY is not set; systemd sets it for a unit that "
                             "has LoadCredential=");
        base = span_of(credentials);
    } else if (origin && strncmp(path, "~/", 2) == 0) {
        return error_set(error, ERROR_INVALID, "~ is not expanded; write the whole path");
    }
    if (span_length(base) + strlen(path) >= size)
        return error_set(error, ERROR_TOO_LARGE, "the path is longer than %zu bytes", size - 1);
    snprintf(out, size, "%.*s%s", (int)span_length(base), base.start, path);
    return true;
}
