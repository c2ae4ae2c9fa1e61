/* Writes a picture file's samples, as still_read() gives them, to standard output.
 *
 * usage: driver_still FILE FORMAT      FORMAT is the number of an enum still_format */
#include "daemon/ingest/still.h"
#include "daemon/ingest/input/ffmpeg_log.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    ffmpeg_log_install();
    struct still still;
    struct error error = {.message = "bad usage"};
    if (count != 3 || !still_read(arguments[1], strtol(arguments[2], NULL, 10), &still, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    fwrite(still.data, still.frame.planes[0].stride_bytes, still.height, stdout);
    still_free(&still);
    return 0;
}
