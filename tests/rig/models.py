"""Tiny ONNX detectors, written here byte by byte. Red is a person to them, and blue a cat."""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

from rig import clips, host

LAYOUTS = ("yolox", "ultralytics", "ultralytics_end_to_end")
PERSON, CAT = 0, 15  # among COCO's classes
FLOAT, INT64 = 1, 7

needs_runtime = pytest.mark.skipif(
    not host.VIGIL.exists() or b"OrtGetApiBase" not in host.VIGIL.read_bytes(),
    reason="this build has no ONNX Runtime",
)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _message(*fields: tuple[int, int | str | bytes]) -> bytes:
    """A protocol buffer, from the field numbers of onnx.proto and their values."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _declaration(name: str, sides: list[int | str]) -> bytes:
    shape = _message(*((1, _message((1 if isinstance(s, int) else 2, s))) for s in sides))
    return _message((1, name), (2, _message((1, _message((1, FLOAT), (2, shape))))))


class Graph:
    """`graph("Add", "x", 1.0)` adds a node and returns its result's name. Numbers and lists of
    them are constants."""

    def __init__(self) -> None:
        self.fields: list[tuple[int, bytes]] = []

    def constant(self, value: object) -> str:
        name, array = f"v{len(self.fields)}", np.array(value)
        kind, code = (INT64, "q") if array.dtype.kind == "i" else (FLOAT, "f")
        data = struct.pack(f"<{array.size}{code}", *array.ravel())
        sides = ((1, side) for side in array.shape)
        self.fields.append((5, _message(*sides, (2, kind), (8, name), (9, data))))
        return name

    def __call__(self, operator: str, *inputs: object, **attributes: int | list[int]) -> str:
        node = [(1, i if isinstance(i, str) else self.constant(i)) for i in inputs]
        for key, value in attributes.items():
            many = isinstance(value, list)
            values = [(8, each) for each in value] if many else [(3, value)]
            node.append((5, _message((1, key), *values, (20, 7 if many else 2))))
        name = f"v{len(self.fields)}"
        self.fields.append((1, _message(*node, (2, name), (4, operator))))
        return name

    def write(self, path: Path, side: int | str, output: str, sides: list[int | str]) -> Path:
        ends = (11, _declaration("x", [1, 3, side, side])), (12, _declaration(output, sides))
        graph = _message(*self.fields, (2, "tiny"), *ends)
        path.write_bytes(_message((1, 7), (7, graph), (8, _message((2, 11)))))
        return path


def _extent(g: Graph, mask: str, axes: list[int]) -> tuple[str, str]:
    """Where the set pixels start along the remaining axis, and how far they go."""
    used = g("ReduceMax", mask, axes=axes, keepdims=0)
    ahead = g("Sub", 1.0, g("Min", g("CumSum", used, 0), 1.0))
    return g("ReduceSum", ahead), g("ReduceSum", used)


def _row(g: Graph, layout: str, cell: int, channel: int, coco: int, classes: int) -> str:
    """The box around all that has more of this channel than of green."""
    excess = g("Sub", g("Gather", "x", channel, axis=1), g("Gather", "x", 1, axis=1))
    # The upper limit makes a model that is fed the wrong range find nothing.
    low, high = (level / (1 if layout == "yolox" else 255) for level in (35, 255))
    mask = g("Cast", g("And", g("Greater", excess, low), g("Less", excess, high)), to=FLOAT)
    (x, width), (y, height) = _extent(g, mask, [0, 1]), _extent(g, mask, [0, 2])
    score = g("Mul", g("Min", width, 1.0), 0.9)
    if layout == "ultralytics_end_to_end":
        parts = [x, y, g("Add", x, width), g("Add", y, height), score, [float(coco)]]
        return g("Concat", *parts, axis=0)
    centre = [g("Add", at, g("Div", size, 2.0)) for at, size in ((x, width), (y, height))]
    scores = g("Mul", score, np.eye(80)[coco][:classes])
    if layout == "ultralytics":
        return g("Concat", *centre, width, height, scores, axis=0)
    offsets = g("Sub", g("Div", centre[0], 8.0), float(cell)), g("Div", centre[1], 8.0)
    sizes = [g("Log", g("Div", g("Max", size, 1.0), 8.0)) for size in (width, height)]
    return g("Concat", *offsets, *sizes, [1.0], scores, axis=0)


def detector(
    path: Path,
    layout: str = "yolox",
    side: int | str = 256,
    classes: int = 80,
    person: int = PERSON,
    fails: bool = False,
    nan_from: float | None = None,
) -> Path:
    """`person` is what it takes red for. One that `fails` does so whenever it sees red.
    A YOLOX gives NaN for a person whose score is at least `nan_from`.

    As in real exports, only the "ultralytics" layout has its size among its constants.
    """
    g = Graph()
    red, blue = (2, 0) if layout == "yolox" else (0, 2)
    rows = [_row(g, layout, 0, red, person, classes), _row(g, layout, 1, blue, CAT, classes)]
    columns = {"yolox": 5 + classes, "ultralytics": 4 + classes}.get(layout, 6)
    if fails:
        beyond = g("Cast", g("Mul", g("Gather", rows[0], [5]), 9.0), to=INT64)
        rows[0] = g("Mul", rows[0], g("Gather", [1.0], beyond))
    if nan_from is not None:
        room = g("Sub", nan_from - 0.01, g("Gather", rows[0], [5]))
        rows[0] = g("Add", rows[0], g("Sub", g("Sqrt", room), g("Sqrt", room)))
    cells = side * side * 21 // 1024 if isinstance(side, int) else "cells"
    if layout == "yolox":
        spare = g("Sub", g("Div", g("Mul", g("Size", "x"), [7]), 1024), 2)
    else:
        cells = cells if layout == "ultralytics" else 300
        spare = [cells - 2]
    zeros = g("ConstantOfShape", g("Mul", spare, columns))
    output, sides = (
        g("Reshape", g("Concat", *rows, zeros, axis=0), [1, -1, columns]),
        [cells, columns],
    )
    if layout == "ultralytics":
        output, sides = g("Transpose", output, perm=[0, 2, 1]), sides[::-1]
    return g.write(path, side, output, [1, *sides])


def recoloured(channels: tuple[int, int, int]) -> Iterator[np.ndarray]:
    for frame in clips.walking((320, 240), 10, 2, 4, 2):
        yield np.ascontiguousarray(frame[..., channels])


def clip_of(kind: str) -> Path:
    """The walker, in the colours of a "person", an "animal" or something "unknown"."""
    channels = {"person": (0, 1, 2), "animal": (2, 1, 0), "unknown": (1, 1, 1)}[kind]
    return clips.encoded(recoloured, channels)
