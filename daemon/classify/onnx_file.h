/* The one edit that vigil makes to an ONNX file, in memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Removes the sizes that the graph declares for its tensors, so that the runtime takes a picture of
 * any size. A convolutional detector then works at other sizes than it was exported for, unless its
 * constants depend on the size. Bytes that are no ONNX file are safe to pass. */
void onnx_free_sizes(uint8_t *bytes, size_t size);
