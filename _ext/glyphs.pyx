"""The loops over pixels and glyphs behind ``fastclust.features.pages``.

Ink is held as horizontal runs, of which a page has some fifty times fewer than pixels. Only
`find_runs` looks at every pixel. Callers pass arrays that these functions made or that match them.
"""

import numpy as np

from libc.math cimport INFINITY, fabsf, sqrtf
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memchr, memset

from simd cimport FLOAT_LANES, load_float, splat_float, store_float, vfloat

cdef enum:
    SIDE = 16  # Each glyph is drawn on a square of this many cells a side.
    DIRECTIONS = 8
    ZONES = 4  # Along each side of the square.

cdef enum:  # The columns of a run.
    ROW, START, STOP, BLOB

cdef enum:  # The columns of a box, and after them those of a blob's measures.
    LEFT, TOP, RIGHT, BOTTOM, AREA, X, Y, X_SPREAD, Y_SPREAD, MEASURES


cdef inline int32_t find_root(int32_t* parents, int32_t item) noexcept nogil:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


cdef inline void unite(int32_t* parents, int32_t a, int32_t b) noexcept nogil:
    a, b = find_root(parents, a), find_root(parents, b)
    parents[max(a, b)] = min(a, b)


cdef int32_t number_sets(int32_t* parents, Py_ssize_t length) noexcept nogil:
    """Replace each parent by the number of its set. A parent never comes after its child."""
    cdef int32_t count = 0
    cdef Py_ssize_t item
    for item in range(length):
        if parents[item] == item:
            parents[item] = count
            count += 1
        else:
            parents[item] = parents[parents[item]]
    return count


def find_runs(const uint8_t[:, ::1] ink):
    """Return the runs of ones as (row, start, stop, blob), and the number of 8-connected blobs."""
    cdef Py_ssize_t height = ink.shape[0], width = ink.shape[1], row, column
    cdef int32_t count = 0, above = 0, row_start = 0, run, blobs
    cdef const uint8_t* line
    cdef const uint8_t* edge
    with nogil:
        for row in range(height):
            line = &ink[row, 0]
            count += line[0] != 0
            for column in range(1, width):
                count += (line[column] != 0) & (line[column - 1] == 0)

    found = np.empty((count, 4), np.int32)
    cdef int32_t[:, ::1] runs = found
    cdef int32_t[::1] parents = np.arange(count + 1, dtype=np.int32)
    with nogil:
        count = 0
        for row in range(height):
            line = &ink[row, 0]
            above, row_start, column = row_start, count, 0
            while edge := <const uint8_t*> memchr(line + column, 1, width - column):
                runs[count, ROW], runs[count, START] = row, edge - line
                edge = <const uint8_t*> memchr(edge, 0, line + width - edge)
                column = edge - line if edge else width
                runs[count, STOP] = column
                while above < row_start and runs[above, STOP] < runs[count, START]:
                    above += 1
                run = above
                while run < row_start and runs[run, START] <= column:
                    unite(&parents[0], run, count)
                    run += 1
                count += 1
        blobs = number_sets(&parents[0], count)
        for run in range(count):
            runs[run, BLOB] = parents[run]
    return found, blobs


cdef inline (float, float, float) level(const int32_t* run, float slope) noexcept nogil:
    """Return a run's center and length on a page turned so that lines of `slope` are level."""
    cdef float x = 0.5 * (run[START] + run[STOP]), y = run[ROW] + 0.5
    return x + slope * y, y - slope * x, run[STOP] - run[START]


def measure_blobs(const int32_t[:, ::1] runs, Py_ssize_t count, float slope):
    """Return each blob's box, area, centroid and standard deviations, on the leveled page."""
    measures = np.zeros((count, MEASURES))
    measures[:, :RIGHT], measures[:, RIGHT:AREA] = INFINITY, -INFINITY
    cdef double[:, ::1] sums = measures
    cdef double* blob
    cdef double x, y, length
    cdef Py_ssize_t index
    with nogil:
        for index in range(runs.shape[0]):
            x, y, length = level(&runs[index, 0], slope)
            blob = &sums[runs[index, BLOB], 0]
            blob[LEFT] = min(blob[LEFT], x - length / 2)
            blob[RIGHT] = max(blob[RIGHT], x + length / 2)
            blob[TOP] = min(blob[TOP], y - 0.5)
            blob[BOTTOM] = max(blob[BOTTOM], y + 0.5)
            blob[AREA] += length
            blob[X] += length * x
            blob[Y] += length * y
            blob[X_SPREAD] += length * (x * x + length * length / 12)
            blob[Y_SPREAD] += length * (y * y + 1.0 / 12)
    measures[:, X:] /= measures[:, AREA, None]
    measures[:, X_SPREAD:] = np.sqrt(measures[:, X_SPREAD:] - measures[:, X:X_SPREAD] ** 2)
    return measures.astype(np.float32)


def join_stacked(const float[:, ::1] boxes, float gap, float tallest):
    """Join the boxes that stand one above another, and return the number of each box's stack.

    Two are joined if the middle of either is within the width of the other, less than `gap` lies
    between them, and together they are under `tallest`. Boxes come sorted by their left edge, so
    the candidates are a sliding window.
    """
    cdef Py_ssize_t count = boxes.shape[0], box, other
    cdef const float* a
    cdef const float* b
    stacks = np.arange(count + 1, dtype=np.int32)
    cdef int32_t[::1] parents = stacks
    with nogil:
        for box in range(count):
            a = &boxes[box, 0]
            for other in range(box + 1, count):
                b = &boxes[other, 0]
                if b[LEFT] >= a[RIGHT]:
                    break
                if (
                    max(a[BOTTOM], b[BOTTOM]) - min(a[TOP], b[TOP]) < tallest
                    and max(a[TOP], b[TOP]) - min(a[BOTTOM], b[BOTTOM]) < gap
                    and (b[LEFT] + b[RIGHT] < 2 * a[RIGHT] or a[LEFT] + a[RIGHT] > 2 * b[LEFT])
                ):
                    unite(&parents[0], box, other)
        number_sets(&parents[0], count)
    return stacks[:count]


def link_lines(const float[:, ::1] boxes, float rise, float reach):
    """Join each box to the next on its right, and return the number of each box's line.

    The next box is the one with the nearest left edge among those whose middle is further right,
    at most `rise` higher or lower, and whose gap is under `reach`. Boxes come sorted by the height
    of their middle, so the candidates are a sliding window.
    """
    cdef Py_ssize_t count = boxes.shape[0], first = 0, box, other, nearest
    cdef float gap, least
    lines = np.arange(count + 1, dtype=np.int32)
    cdef int32_t[::1] parents = lines
    cdef const float[::1] x = np.add(boxes[:, LEFT], boxes[:, RIGHT]) / 2
    cdef const float[::1] y = np.add(boxes[:, TOP], boxes[:, BOTTOM]) / 2
    with nogil:
        for box in range(count):
            while y[box] - y[first] > rise:
                first += 1
            nearest, least = box, reach
            for other in range(first, count):
                if y[other] - y[box] > rise:
                    break
                gap = boxes[other, LEFT] - boxes[box, RIGHT] if x[other] > x[box] else reach
                if gap < least:
                    nearest, least = other, gap
            unite(&parents[0], box, nearest)
        number_sets(&parents[0], count)
    return lines[:count]


def draw_glyphs(
    const int32_t[:, ::1] runs, const int32_t[::1] glyph_of_blob, const float[:, ::1] frames,
    float slope,
):
    """Stretch each glyph's frame over a square, and return the share of ink in each cell.

    A blob whose glyph is -1 is left out. A run covers the same columns in each row of cells that
    it touches, so it costs one vector of overlaps and a few multiply-adds.
    """
    drawn = np.zeros((frames.shape[0], SIDE, SIDE), np.float32)
    cdef float[:, :, ::1] squares = drawn
    cdef float[SIDE] across
    cdef const float* frame
    cdef float* cells
    cdef float x, y, length, x_scale, y_scale, left, right, top, bottom, down, edge
    cdef int glyph, row, column
    cdef Py_ssize_t index
    with nogil:
        for index in range(runs.shape[0]):
            glyph = glyph_of_blob[runs[index, BLOB]]
            if glyph < 0:
                continue
            x, y, length = level(&runs[index, 0], slope)
            frame = &frames[glyph, 0]
            x_scale = <float> SIDE / (frame[RIGHT] - frame[LEFT])
            y_scale = <float> SIDE / (frame[BOTTOM] - frame[TOP])
            left = (x - length / 2 - frame[LEFT]) * x_scale
            top = (y - <float> 0.5 - frame[TOP]) * y_scale
            right, bottom = left + length * x_scale, top + y_scale
            for column in range(SIDE):
                edge = column
                across[column] = positive(min(right, edge + 1) - max(left, edge))
            row = <int> positive(top)
            while row < SIDE and row < bottom:
                edge = row
                down = min(bottom, edge + 1) - max(top, edge)
                cells = &squares[glyph, row, 0]
                for column in range(SIDE):
                    cells[column] += down * across[column]
                row += 1
    return drawn


cdef inline float positive(float value) noexcept nogil:
    return value if value > 0 else 0


cdef inline void pool_rows(const float* plane, const float* zones, float* pooled) noexcept nogil:
    """Weigh the rows of a square by each zone, with one running sum a zone held in a register."""
    cdef vfloat[ZONES] sums
    cdef vfloat cells
    cdef int part, row, zone
    for part in range(SIDE // FLOAT_LANES):
        for zone in range(ZONES):
            sums[zone] = splat_float(0)
        for row in range(SIDE):
            cells = load_float(plane + row * SIDE + part * FLOAT_LANES)
            for zone in range(ZONES):
                sums[zone] += cells * splat_float(zones[zone * SIDE + row])
        for zone in range(ZONES):
            store_float(pooled + zone * SIDE + part * FLOAT_LANES, sums[zone])


def edge_histograms(const float[:, :, ::1] squares, const float[:, ::1] zones):
    """Return the edge strength of each square by direction, row of zones and column of zones.

    Each row of `zones` weighs the cells along one side. Directions go clockwise from the right in
    steps of 45°, and point into the ink. A Sobel gradient is split between the two that enclose it,
    as the sides of a parallelogram, which takes neither an angle nor a branch.
    """
    cdef Py_ssize_t count = squares.shape[0], glyph
    pooled = np.empty((count, DIRECTIONS, ZONES, SIDE), np.float32)
    cdef float[:, :, :, ::1] sums = pooled
    cdef float[SIDE + 2][SIDE + 2] padded
    cdef float[DIRECTIONS][SIDE][SIDE] planes
    cdef float dx, dy, falling, rising, root_two = sqrtf(2)
    cdef int row, column, direction
    memset(padded, 0, sizeof(padded))
    with nogil:
        for glyph in range(count):
            for row in range(SIDE):
                for column in range(SIDE):
                    padded[row + 1][column + 1] = squares[glyph, row, column]
            for row in range(SIDE):
                for column in range(SIDE):
                    falling = padded[row + 2][column + 2] - padded[row][column]
                    rising = padded[row][column + 2] - padded[row + 2][column]
                    dx = 2 * (padded[row + 1][column + 2] - padded[row + 1][column])
                    dy = 2 * (padded[row + 2][column + 1] - padded[row][column + 1])
                    dx, dy = dx + falling + rising, dy + falling - rising
                    planes[0][row][column] = positive(dx - fabsf(dy))
                    planes[1][row][column] = positive(min(dx, dy)) * root_two
                    planes[2][row][column] = positive(dy - fabsf(dx))
                    planes[3][row][column] = positive(min(-dx, dy)) * root_two
                    planes[4][row][column] = positive(-dx - fabsf(dy))
                    planes[5][row][column] = positive(min(-dx, -dy)) * root_two
                    planes[6][row][column] = positive(-dy - fabsf(dx))
                    planes[7][row][column] = positive(min(dx, -dy)) * root_two
            for direction in range(DIRECTIONS):
                pool_rows(&planes[direction][0][0], &zones[0, 0], &sums[glyph, direction, 0, 0])
    histograms = pooled.reshape(-1, SIDE) @ np.transpose(zones)
    return histograms.reshape(count, DIRECTIONS, ZONES, ZONES)


def sum_by_group(const float[:, ::1] rows, const Py_ssize_t[::1] groups, Py_ssize_t count):
    """Return the sum of the rows of each of `count` groups."""
    totals = np.zeros((count, rows.shape[1]), np.float32)
    cdef float[:, ::1] sums = totals
    cdef Py_ssize_t row, column
    with nogil:
        for row in range(rows.shape[0]):
            for column in range(rows.shape[1]):
                sums[groups[row], column] += rows[row, column]
    return totals
