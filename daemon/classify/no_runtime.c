/* network.h in a build without ONNX Runtime. No network opens, so the rest is never called. */
#include "daemon/classify/network.h"

#include <stdlib.h>

bool network_load_runtime(struct error *error)
{
    return error_set(
        error, ERROR_FAILED,
        "this vigil was built without ONNX Runtime; docs/classes.md says how to add it");
}

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct network *network_open(const void *bytes, size_t size, enum provider_choice provider,
                             struct error *error)
{
    network_load_runtime(error);
    return NULL;
}

void network_close(struct network *network)
{
}

struct network_shape network_shape(const struct network *network)
{
    abort();
}

const char *network_provider(const struct network *network)
{
    abort();
}

bool network_run(struct network *network, float *input, struct network_shape shape,
                 struct network_output *out, struct error *error)
{
    abort();
}

void network_release(struct network_output *output)
{
    abort();
}
// NOLINTEND(misc-unused-parameters)
