#include "daemon/classify/layouts.h"

#include <math.h>
#include <string.h>

enum {
    COCO_CLASSES = 80,
    MAX_CANDIDATES = 512,
    FINEST_STRIDE = 8,
    COARSEST_STRIDE = 32,
};

static const float MIN_CONFIDENCE = 0.2F;
/* Two boxes of one class that overlap more than this show the same thing. */
static const float SAME_THING_IOU = 0.5F;

/* By COCO's index; the rest are things that do not move by themselves. Aeroplanes are left out,
 * because on a surveillance camera they are insects and snowflakes. */
static const struct {
    const char *label;
    enum object_class class;
} COCO[COCO_CLASSES] = {
    [0] = {"person", CLASS_PERSON},    [1] = {"bicycle", CLASS_VEHICLE},
    [2] = {"car", CLASS_VEHICLE},      [3] = {"motorcycle", CLASS_VEHICLE},
    [5] = {"bus", CLASS_VEHICLE},      [6] = {"train", CLASS_VEHICLE},
    [7] = {"truck", CLASS_VEHICLE},    [8] = {"boat", CLASS_VEHICLE},
    [14] = {"bird", CLASS_ANIMAL},     [15] = {"cat", CLASS_ANIMAL},
    [16] = {"dog", CLASS_ANIMAL},      [17] = {"horse", CLASS_ANIMAL},
    [18] = {"sheep", CLASS_ANIMAL},    [19] = {"cow", CLASS_ANIMAL},
    [20] = {"elephant", CLASS_ANIMAL}, [21] = {"bear", CLASS_ANIMAL},
    [22] = {"zebra", CLASS_ANIMAL},    [23] = {"giraffe", CLASS_ANIMAL},
};

/* The most confident first. */
struct ranked_findings {
    int count;
    struct finding list[MAX_CANDIDATES];
};

static void add_candidate(struct ranked_findings *all, int index, float confidence, struct box box)
{
    if (!COCO[index].label || !(confidence >= MIN_CONFIDENCE) ||
        !isfinite(box.x + box.y + box.width + box.height) || box.width <= 0 || box.height <= 0)
        return;
    int at = all->count;
    while (at > 0 && all->list[at - 1].confidence < confidence)
        at--;
    if (at == MAX_CANDIDATES)
        return;
    all->count += all->count < MAX_CANDIDATES;
    memmove(&all->list[at + 1], &all->list[at], (all->count - 1 - at) * sizeof *all->list);
    all->list[at] =
        (struct finding){box, COCO[index].class, COCO[index].label, fminf(confidence, 1)};
}

static int best_class(const float *scores, size_t step)
{
    int best = 0;
    for (int i = 1; i < COCO_CLASSES; i++)
        best = scores[i * step] > scores[best * step] ? i : best;
    return best;
}

/* A van is half car and half truck to the network, and a fox a little of every animal. */
static float class_score(const float *scores, size_t step, int label)
{
    float none = 1;
    for (int i = 0; i < COCO_CLASSES; i++)
        if (COCO[i].class == COCO[label].class)
            none *= 1 - scores[i * step];
    return 1 - none;
}

static struct box box_around(float x, float y, float width, float height)
{
    return (struct box){x - width / 2, y - height / 2, width, height};
}

static int count_cells(struct network_shape shape)
{
    int cells = 0;
    for (int stride = FINEST_STRIDE; stride <= COARSEST_STRIDE; stride *= 2)
        cells += (shape.width / stride) * (shape.height / stride);
    return cells;
}

/* A row for each cell of three grids: the centre's offset and the logarithm of the size, in cells,
 * then objectness and the classes' scores. */
static void read_yolox(const struct network_output *output, struct network_shape shape,
                       struct ranked_findings *out)
{
    const float *row = output->values;
    for (int stride = FINEST_STRIDE; stride <= COARSEST_STRIDE; stride *= 2) {
        for (int y = 0; y < shape.height / stride; y++) {
            for (int x = 0; x < shape.width / stride; x++, row += output->columns) {
                if (row[4] < MIN_CONFIDENCE)
                    continue;
                int index = best_class(row + 5, 1);
                add_candidate(out, index, row[4] * class_score(row + 5, 1, index),
                              box_around((row[0] + x) * stride, (row[1] + y) * stride,
                                         expf(row[2]) * stride, expf(row[3]) * stride));
            }
        }
    }
}

/* A column for each cell: the centre and the size in pixels, then the classes' scores. */
static void read_ultralytics(const struct network_output *output, struct network_shape shape,
                             struct ranked_findings *out)
{
    (void)shape;
    size_t step = output->columns;
    for (const float *cell = output->values; cell < output->values + step; cell++) {
        int index = best_class(cell + 4 * step, step);
        add_candidate(out, index, class_score(cell + 4 * step, step, index),
                      box_around(cell[0], cell[step], cell[2 * step], cell[3 * step]));
    }
}

/* A row for each box: two corners in pixels, the score and the class. */
static void read_end_to_end(const struct network_output *output, struct network_shape shape,
                            struct ranked_findings *out)
{
    (void)shape;
    const float *row = output->values;
    for (int i = 0; i < output->rows; i++, row += output->columns)
        if (row[5] >= 0 && row[5] < COCO_CLASSES)
            add_candidate(out, (int)row[5], row[4],
                          (struct box){row[0], row[1], row[2] - row[0], row[3] - row[1]});
}

static const struct layout YOLOX = {"yolox", true, 1, read_yolox};
static const struct layout ULTRALYTICS = {"ultralytics", false, 1 / 255.0F, read_ultralytics};
static const struct layout END_TO_END = {"ultralytics_end_to_end", false, 1 / 255.0F,
                                         read_end_to_end};

const struct layout *layout_recognise(const struct network_output *output,
                                      struct network_shape shape, struct error *error)
{
    int cells = count_cells(shape);
    if (output->rows == cells && output->columns == 5 + COCO_CLASSES) {
        /* The last cell's centre is an offset of about one cell, unless it is already in pixels. */
        if (!(output->values[(size_t)(cells - 1) * output->columns] > shape.width / 2.0F))
            return &YOLOX;
        error_set(error, ERROR_INVALID,
                  "it gives decoded boxes; export it without "
                  "--decode_in_inference");
        return NULL;
    }
    if (output->rows == 4 + COCO_CLASSES && output->columns == cells)
        return &ULTRALYTICS;
    if (output->columns == 6 && output->rows != cells)
        return &END_TO_END;
    error_set(error, ERROR_INVALID,
              "for %dx%d pixels its output is %d x %d; with COCO's 80 classes, YOLOX's is %d x 85 "
              "and Ultralytics' is 84 x %d or boxes x 6",
              shape.width, shape.height, output->rows, output->columns, cells, cells);
    return NULL;
}

static bool is_duplicate(const struct look_answer *answer, const struct finding *candidate)
{
    for (int i = 0; i < answer->count; i++)
        if (answer->findings[i].class == candidate->class &&
            box_iou(answer->findings[i].box, candidate->box) > SAME_THING_IOU)
            return true;
    return false;
}

void layout_find(const struct layout *layout, const struct network_output *output,
                 struct network_shape shape, struct look_answer *out)
{
    struct ranked_findings candidates;
    candidates.count = out->count = 0;
    layout->read(output, shape, &candidates);
    for (int i = 0; i < candidates.count && out->count < LOOK_MAX_FINDINGS; i++)
        if (!is_duplicate(out, &candidates.list[i]))
            out->findings[out->count++] = candidates.list[i];
}
