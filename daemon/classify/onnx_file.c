/* ONNX is a protocol buffer, whose readers skip fields that they do not know. So a field is removed
 * by giving it an unused number, and no length has to change. */
#include "daemon/classify/onnx_file.h"

#include <stdbool.h>

enum {
    WIRE_VARINT = 0,
    WIRE_64_BITS = 1,
    WIRE_BYTES = 2,
    WIRE_32_BITS = 5,
};

/* Field numbers of onnx.proto. */
enum {
    MODEL_GRAPH = 7,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    GRAPH_VALUE_INFO = 13,
    VALUE_TYPE = 2,
    TYPE_TENSOR = 1,
    TENSOR_SHAPE = 2,
    SHAPE_DIMENSION = 1,
    DIMENSION_VALUE = 1,
    UNUSED_FIELD = 9, /* reserved in a graph, and unknown in a dimension */
};

/* False at the end, and in a number that never ends. */
static bool read_varint(uint8_t **at, const uint8_t *end, uint64_t *out)
{
    *out = 0;
    for (int shift = 0; *at < end && shift < 64; shift += 7) {
        *out |= (uint64_t)(**at & 127) << shift;
        if (*(*at)++ < 128)
            return true;
    }
    return false;
}

/* Follows `path`, which ends with 0, into nested messages, and removes the fields at its end. */
static void remove_fields(uint8_t *at, const uint8_t *end, const unsigned *path)
{
    uint64_t key, number;
    for (uint8_t *field = at; read_varint(&at, end, &key); field = at) {
        int wire = key & 7;
        uint64_t length = wire == WIRE_64_BITS ? 8 : wire == WIRE_32_BITS ? 4 : 0;
        if ((wire == WIRE_VARINT && !read_varint(&at, end, &number)) ||
            (wire == WIRE_BYTES && !read_varint(&at, end, &length)) ||
            length > (uint64_t)(end - at))
            return;
        if (key >> 3 == path[0] && !path[1])
            *field = (*field & 128) | UNUSED_FIELD << 3 | wire;
        else if (key >> 3 == path[0] && wire == WIRE_BYTES)
            remove_fields(at, at + length, path + 1);
        at += length;
    }
}

void onnx_free_sizes(uint8_t *bytes, size_t size)
{
    remove_fields(bytes, bytes + size, (const unsigned[]){MODEL_GRAPH, GRAPH_VALUE_INFO, 0});
    for (unsigned end = GRAPH_INPUT; end <= GRAPH_OUTPUT; end++)
        remove_fields(bytes, bytes + size,
                      (const unsigned[]){MODEL_GRAPH, end, VALUE_TYPE, TYPE_TENSOR, TENSOR_SHAPE,
                                         SHAPE_DIMENSION, DIMENSION_VALUE, 0});
}
