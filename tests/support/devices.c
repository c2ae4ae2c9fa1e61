#include "tests/support/devices.h"

#include <stdio.h>
#include <string.h>

#include "gpu/runtime/backend.h"

struct vision_device *device_named(const char *name)
{
    static const struct {
        const char *name;
        struct vision_device_params params;
    } known[] = {
        {"cuda", {.backend = VISION_CUDA}},
        {"cpu", {.max_isa = VISION_ISA_BEST}},
        {"baseline", {.max_isa = VISION_ISA_BASELINE}},
        {"avx2", {.max_isa = VISION_ISA_AVX2}},
        {"avx512", {.max_isa = VISION_ISA_AVX512}},
    };
    vision_expect_many_streams();
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcmp(name, known[i].name) != 0)
            continue;
        struct vision_device *device;
        if (vision_device_open(&known[i].params, &device) != VISION_OK)
            return NULL;
        if (known[i].params.max_isa == VISION_ISA_BEST || strcmp(name, device->info.name) == 0)
            return device;
        vision_device_close(device);
    }
    vision_fail(VISION_NO_DEVICE, "this machine has no back end named %s", name);
    return NULL;
}

int run_on_backend(const char *name, enum vision_status (*job)(struct vision_stream *, char **),
                   char **words)
{
    struct vision_device *device = device_named(name);
    struct vision_stream *stream = NULL;
    int status = 77;
    if (device)
        status =
            vision_stream_create(device, &stream) != VISION_OK || job(stream, words) != VISION_OK;
    if (status != 0)
        fprintf(stderr, "%s\n", vision_error());
    vision_stream_destroy(stream);
    vision_device_close(device);
    return status;
}
