# Float64 distances from a few rows to a block of others, with every running sum in a register.
#
# A strip holds its rows one after the other, and a block holds its rows across, a line a column.
# Each row is followed by one more value, its squared norm under the cosine metric. Euclidean
# distances come out squared: most are only compared, and a root costs as much as 32 columns.

from basics cimport intp
from rows cimport *
from simd cimport *


cdef enum:
    BLOCK = TILE_VECTORS * DOUBLE_LANES


cdef inline void unpack_row(
    const RowView *rows, intp row, double *target, intp step
) noexcept nogil:
    read_row(rows, row, target, step)
    target[rows.width * step] = rows.squares[row] if rows.metric == COSINE else 0


cdef inline void metric_tile(
    Metric metric, const double *strip, const double *block, intp width, double *target, intp step
) noexcept nogil:
    cdef vdouble sums[TILE_ROWS][TILE_VECTORS]
    cdef vdouble columns[TILE_VECTORS]
    cdef vdouble row, total, tiny = splat_double(1e-300)
    cdef intp k, r, v
    for r in range(TILE_ROWS):
        for v in range(TILE_VECTORS):
            sums[r][v] = splat_double(0)
    for k in range(width):
        for v in range(TILE_VECTORS):
            columns[v] = load_double(block + k * BLOCK + v * DOUBLE_LANES)
        for r in range(TILE_ROWS):
            row = splat_double(strip[r * (width + 1) + k])
            for v in range(TILE_VECTORS):
                sums[r][v] += terms(metric, row, columns[v])
    for r in range(TILE_ROWS):
        for v in range(TILE_VECTORS):
            store_double(target + r * step + v * DOUBLE_LANES, sums[r][v])
    if metric == COSINE:
        for r in range(TILE_ROWS):
            row = splat_double(strip[r * (width + 1) + width])
            for v from 0 <= v < BLOCK by DOUBLE_LANES:
                total = sqrt_double(row * load_double(block + width * BLOCK + v))
                total = load_double(target + r * step + v) / max_double(total, tiny)
                total = splat_double(1) - total
                total = min_double(max_double(total, splat_double(0)), splat_double(2))
                store_double(target + r * step + v, total)


cdef inline void exact_tile(
    const RowView *rows, const double *strip, const double *block, double *target, intp step
) noexcept nogil:
    """Write BLOCK distances for each of TILE_ROWS rows, with `step` between rows."""
    if rows.metric == EUCLIDEAN:
        metric_tile(EUCLIDEAN, strip, block, rows.width, target, step)
    elif rows.metric == MANHATTAN:
        metric_tile(MANHATTAN, strip, block, rows.width, target, step)
    else:
        metric_tile(COSINE, strip, block, rows.width, target, step)
