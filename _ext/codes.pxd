# Rows rounded to 16-bit integers, and the tile that measures distances between them.
#
# A row's point is centered, scaled and rounded, which moves it by at most half a unit a column. So
# the distance between two codes bounds the true one from both sides, whatever the data. Both kinds
# of code distance have the form norm(a) + norm(b) - 2 overlap(a, b):
#
#     squared Euclidean    norm = sum(a * a)    overlap = sum(a * b)
#     Manhattan            norm = sum(a)        overlap = sum(min(a, b))

from libc.math cimport fabs, rint, sqrt
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memset

from basics cimport address, allocate, intp, round_up
from rows cimport *
from simd cimport *


cdef extern from *:
    """
    typedef int16_t __attribute__((may_alias)) half_word;
    """
    ctypedef int16_t half_word  # Codes are written by the column, and read by the pair.

cdef enum:
    PANEL = 64  # Codes that are packed together, and bits in a mask.
    SLICE = TILE_VECTORS * FLOAT_LANES  # The codes of a panel that one tile takes.
    CODE_RADIUS = 23100  # The square of twice this fits an int32.
    PAIR_OF_ONES = 0x10001
    FAR = 0x7FFFFFFF  # More than any code distance.

cdef struct GridView:
    const double *center
    double radius
    double scale  # Turns lengths into code units.
    double error  # The most by which rounding changes a length between two codes, in those units.

cdef struct CodeView:
    int32_t *data  # Two columns to an element.
    int32_t *norms
    const intp *sources  # The row that each code stands for.
    intp count, pairs
    bint manhattan
    GridView grid


cdef inline GridView view_grid(object grid, const RowView *rows) except *:
    """Look into a ``Grid`` of fastclust._engine.codes."""
    cdef GridView view
    view.center, view.radius = <double *>address(grid.center), grid.radius
    if rows.metric == MANHATTAN:
        view.error, view.scale = rows.width, min(32767, (1 << 29) // rows.width) / view.radius
    else:
        view.error = sqrt(rows.width)
        view.scale = (CODE_RADIUS - view.error / 2) / view.radius
    return view


cdef inline CodeView view_codes(object codes) except *:
    """Look into a ``Codes`` of fastclust._engine.codes."""
    cdef RowView rows = view_rows(codes.rows)
    return CodeView(
        <int32_t *>address(codes.values), <int32_t *>address(codes.norms),
        <intp *>address(codes.sources), len(codes.norms), (rows.width + 1) // 2,
        rows.metric == MANHATTAN, view_grid(codes.grid, &rows),
    )


cdef inline double center_values(
    bint manhattan, const real *row, intp width, double factor, const double *center, double *point
) noexcept nogil:
    cdef double lanes[DOUBLE_LANES]
    cdef vdouble even = splat_double(0), odd = even, largest = even, values
    cdef double squares = 0, extent = 0
    cdef intp k, whole = width - width % DOUBLE_LANES
    for k from 0 <= k < whole by DOUBLE_LANES:
        values = load_real(row + k) * splat_double(factor) - load_double(center + k)
        store_double(point + k, values)
        even, odd = odd, even + values * values
        if manhattan:
            largest = max_double(largest, abs_double(values))
    for k in range(whole, width):
        point[k] = row[k] * factor - center[k]
        squares, extent = squares + point[k] * point[k], max(extent, fabs(point[k]))
    squares += sum_double(even + odd)
    if not manhattan:
        return sqrt(squares)
    store_double(lanes, largest)
    for k in range(DOUBLE_LANES):
        extent = max(extent, lanes[k])
    return extent + 0 * squares  # NaN stays NaN.


cdef inline double center_point(
    const RowView *rows, intp row, const double *center, double *point
) noexcept nogil:
    """Read a point less `center`, and return its extent: its norm, or its largest coordinate."""
    cdef const char *values = row_start(rows, row)
    cdef double factor = point_factor(rows, row)
    cdef bint manhattan = rows.metric == MANHATTAN
    if rows.single:
        return center_values(manhattan, <const float *>values, rows.width, factor, center, point)
    return center_values(manhattan, <const double *>values, rows.width, factor, center, point)


cdef inline int32_t code_norm(const CodeView *codes, intp i) noexcept nogil:
    cdef const int16_t *code = <const int16_t *>(codes.data + i * codes.pairs)
    cdef int32_t norm = 0
    cdef intp k
    for k in range(2 * codes.pairs):
        norm += code[k] if codes.manhattan else code[k] * code[k]
    return norm


cdef inline bint encode_row(
    const RowView *rows, intp row, const CodeView *codes, intp i, double *point
) noexcept nogil:
    """Make code i from a row, using `point` as scratch. Return whether the row lies on the grid.

    A row of zeros has no direction, and so under the cosine metric no place on any grid.
    """
    cdef half_word *code = <half_word *>(codes.data + i * codes.pairs)
    cdef double scale = codes.grid.scale
    cdef intp k, width = rows.width
    if not center_point(rows, row, codes.grid.center, point) <= codes.grid.radius:
        return False
    if rows.metric == COSINE and rows.squares[row] == 0:
        return False
    code[2 * codes.pairs - 1] = 0
    for k in range(width):
        code[k] = <int16_t><int32_t>rint(point[k] * scale)
    codes.norms[i] = code_norm(codes, i)
    return True


cdef inline int32_t code_distance(
    const CodeView *codes, intp i, const CodeView *others, intp j
) noexcept nogil:
    cdef const int16_t *a = <const int16_t *>(codes.data + i * codes.pairs)
    cdef const int16_t *b = <const int16_t *>(others.data + j * codes.pairs)
    cdef vint sums = splat_int(0), ours, theirs
    cdef intp k = 0
    cdef int32_t overlap = 0
    while k + 2 * FLOAT_LANES <= 2 * codes.pairs:
        ours, theirs = load_int(a + k), load_int(b + k)
        if codes.manhattan:
            ours, theirs = min_shorts(ours, theirs), splat_int(PAIR_OF_ONES)
        sums = add_dot_shorts(sums, ours, theirs)
        k += 2 * FLOAT_LANES
    for k in range(k, 2 * codes.pairs):
        overlap += min(a[k], b[k]) if codes.manhattan else a[k] * b[k]
    return codes.norms[i] + others.norms[j] - 2 * (overlap + sum_int(sums))


cdef inline double to_units(const CodeView *codes, int32_t distance) noexcept nogil:
    """The length, in code units, that belongs to a code distance."""
    return distance if codes.manhattan else sqrt(distance)


cdef inline int32_t from_units(const CodeView *codes, double units) noexcept nogil:
    return <int32_t>min(units if codes.manhattan else units * units, <double>(FAR - 1))


cdef inline int32_t ceiling(
    const CodeView *codes, const RowView *rows, double distance
) noexcept nogil:
    """A code distance above that of all pairs of rows that lie within `distance`."""
    cdef double length = to_length(rows, distance)
    length += rounding(rows, length)
    return from_units(codes, length * codes.grid.scale + codes.grid.error) + 1


cdef inline int32_t floor(
    const CodeView *codes, const RowView *rows, double distance
) noexcept nogil:
    """A code distance below that of all pairs of rows that lie beyond `distance`."""
    cdef double length = to_length(rows, distance)
    length -= rounding(rows, length)
    return from_units(codes, max(length * codes.grid.scale - codes.grid.error, 0.0)) - 1


cdef inline intp panel_words(const CodeView *codes) noexcept nogil:
    return (codes.pairs + 1) * PANEL


cdef inline int32_t *new_panels(const CodeView *codes, list arena, intp count) except NULL:
    cdef intp size = count * panel_words(codes) * sizeof(int32_t)
    return <int32_t *>memset(allocate(arena, size), 0, size)


cdef inline void pack(const CodeView *codes, intp i, int32_t *panel, size_t lane) noexcept nogil:
    """Put a code into a panel. Each slice has a line for each pair of columns, then the norms."""
    cdef const int32_t *source = codes.data + i * codes.pairs
    cdef intp k, pairs = codes.pairs
    panel += lane // SLICE * SLICE * (pairs + 1) + lane % SLICE
    for k in range(pairs):
        panel[k * SLICE] = source[k]
    panel[pairs * SLICE] = codes.norms[i]


cdef inline void code_tile(
    bint manhattan, const int32_t **rows, const int32_t *norms, const int32_t *lines, intp pairs,
    int32_t *distances,
) noexcept nogil:
    """Measure TILE_ROWS codes against a slice, with every running sum in a register."""
    cdef vint sums[TILE_ROWS][TILE_VECTORS]
    cdef vint columns[TILE_VECTORS]
    cdef vint row, ones = splat_int(PAIR_OF_ONES)
    cdef intp k, r, v
    for r in range(TILE_ROWS):
        for v in range(TILE_VECTORS):
            sums[r][v] = splat_int(0)
    for k in range(pairs):
        for v in range(TILE_VECTORS):
            columns[v] = load_int(lines + k * SLICE + v * FLOAT_LANES)
        for r in range(TILE_ROWS):
            row = splat_int(rows[r][k])
            for v in range(TILE_VECTORS):
                if manhattan:
                    sums[r][v] = add_dot_shorts(sums[r][v], min_shorts(row, columns[v]), ones)
                else:
                    sums[r][v] = add_dot_shorts(sums[r][v], row, columns[v])
    for v in range(TILE_VECTORS):
        columns[v] = load_int(lines + pairs * SLICE + v * FLOAT_LANES)
        for r in range(TILE_ROWS):
            row = splat_int(norms[r]) + columns[v]
            store_int(distances + r * PANEL + v * FLOAT_LANES, row - sums[r][v] - sums[r][v])


cdef inline void measure_panel(
    const CodeView *codes, const intp *chosen, intp count, const int32_t *panel, intp lanes,
    int32_t *distances,
) noexcept nogil:
    """Write a line of distances for each of up to PANEL chosen codes, to the first `lanes` codes.

    `distances` needs room for whole tiles. A slice stays in the first-level cache for all of them.
    """
    cdef const int32_t *rows[PANEL]
    cdef int32_t norms[PANEL]
    cdef const int32_t *lines
    cdef int32_t *target
    cdef intp first, r, code, pairs = codes.pairs
    for r in range(round_up(count, TILE_ROWS)):
        code = chosen[min(r, count - 1)]
        rows[r], norms[r] = codes.data + code * pairs, codes.norms[code]
    for first from 0 <= first < lanes by SLICE:
        lines, target = panel + first * (pairs + 1), distances + first
        if codes.manhattan:
            for r from 0 <= r < count by TILE_ROWS:
                code_tile(True, rows + r, norms + r, lines, pairs, target + r * PANEL)
        else:
            for r from 0 <= r < count by TILE_ROWS:
                code_tile(False, rows + r, norms + r, lines, pairs, target + r * PANEL)
