/* A network that takes one picture and gives one tensor. onnx_runtime.c implements this, or
 * no_runtime.c in a build without ONNX Runtime. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

#include <stddef.h>

struct network;

struct network_shape {
    int width, height; /* 0: any */
};

/* A batch of one, as rows of floats. */
struct network_output {
    int rows, columns;
    const float *values;
    void *owner;
};

/* Loads the runtime's library, once. The error says how to get it. */
bool network_load_runtime(struct error *error);

/* `bytes` are an ONNX file, and are not needed afterwards. PROVIDER_AUTO takes the first of CUDA,
 * OpenVINO and the CPU that accepts it. */
struct network *network_open(const void *bytes, size_t size, enum provider_choice provider,
                             struct error *error);
/* NULL is ignored. */
void network_close(struct network *network);

struct network_shape network_shape(const struct network *network);
/* A literal: "cuda", "openvino" or "cpu". */
const char *network_provider(const struct network *network);

/* Runs on the calling thread; several may at once. `input` is three planes. After a success, call
 * network_release(). */
bool network_run(struct network *network, float *input, struct network_shape shape,
                 struct network_output *out, struct error *error);
void network_release(struct network_output *output);
