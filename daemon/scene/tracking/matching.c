#include "daemon/scene/tracking/matching.h"

/* Each row and column has a price. A pair's slack, its two prices less its gain, is never
 * negative, and 0 once it is matched. A row may stay unmatched only at the price 0. */
struct matching {
    const float *gains;
    int columns;
    int *row_of_column;
    int column_of_row[MAX_TRACKS];
    float row_price[MAX_TRACKS], column_price[MAX_DETECTIONS];
};

/* Dijkstra's search from a new row, along matched pairs, for a free column or a row that gives
 * up. */
struct path_search {
    float distance[MAX_DETECTIONS];
    int from_row[MAX_DETECTIONS];
    bool reached[MAX_DETECTIONS];
};

/* Returns the nearest column not yet reached, or NOTHING. */
static int relax(const struct matching *matching, struct path_search *search, int row,
                 float distance)
{
    const float *gains = matching->gains + (size_t)row * matching->columns;
    int nearest = NOTHING;
    for (int c = 0; c < matching->columns; c++) {
        if (search->reached[c])
            continue;
        float through = distance + matching->row_price[row] + matching->column_price[c] - gains[c];
        if (gains[c] > 0 && through < search->distance[c]) {
            search->distance[c] = through;
            search->from_row[c] = row;
        }
        if (nearest == NOTHING || search->distance[c] < search->distance[nearest])
            nearest = c;
    }
    return nearest;
}

static void add_row(struct matching *matching, int start)
{
    struct path_search search;
    float *start_price = &matching->row_price[start];
    *start_price = 0;
    matching->column_of_row[start] = NOTHING;
    for (int c = 0; c < matching->columns; c++) {
        float gain = matching->gains[(size_t)start * matching->columns + c];
        *start_price = greater(*start_price, gain - matching->column_price[c]);
        search.distance[c] = INFINITY;
        search.from_row[c] = start;
        search.reached[c] = false;
    }
    int end = NOTHING; /* the column that the path ends in */
    float length = *start_price, distance = 0;
    for (int row = start; row != NOTHING;) {
        int column = relax(matching, &search, row, distance);
        if (column == NOTHING || search.distance[column] >= length)
            break;
        distance = search.distance[column];
        search.reached[column] = true;
        row = matching->row_of_column[column];
        float total = distance + (row == NOTHING ? 0 : matching->row_price[row]);
        if (total < length) {
            length = total;
            end = column;
        }
    }
    *start_price -= length;
    for (int c = 0; c < matching->columns; c++) {
        if (!search.reached[c] || matching->row_of_column[c] == NOTHING)
            continue;
        float change = greater(length - search.distance[c], 0);
        matching->column_price[c] += change;
        matching->row_price[matching->row_of_column[c]] -= change;
    }
    if (end != NOTHING && matching->row_of_column[end] != NOTHING)
        matching->column_of_row[matching->row_of_column[end]] = NOTHING;
    while (end != NOTHING) {
        int row = search.from_row[end], given_up = matching->column_of_row[row];
        matching->row_of_column[end] = row;
        matching->column_of_row[row] = end;
        end = given_up;
    }
}

void match_best(const float *gains, int rows, int columns, int *row_of_column)
{
    struct matching matching = {.gains = gains, .columns = columns, .row_of_column = row_of_column};
    for (int c = 0; c < columns; c++)
        row_of_column[c] = NOTHING;
    for (int row = 0; row < rows; row++)
        add_row(&matching, row);
}
