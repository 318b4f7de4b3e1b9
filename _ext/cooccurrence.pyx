"""Gray levels, and counts of their pairs.

Counting is bound by increments in memory, about one a cycle. So vector code first packs a pixel
and as many of its partners as fit into one code, one increment counts them all, and the joint
table is summed into one matrix an offset at the end. The image is taken as a single flat run, which
has no short rows; the few pairs that wrap around an edge are then taken off again.
"""

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport free, llabs, malloc
from libc.string cimport memcpy, memset

from grid cimport Point, clamp, flat_step, has_line, pixel, read_offset, volume_shape

cdef enum:
    CHUNK = 2048  # Codes made at a time.
    STREAMS = 8  # Parts of a chunk that are counted in turn.
    MAX_GROUP = 4  # Offsets that share a code.
    MAX_CODES = 1 << 16
    MAX_COPIES = 4  # Copies of a table, which the streams share out.
    MAX_CELLS = 150_000  # In all copies together, to stay in the second-level cache.
    PADDING = 80  # Cells between copies, so that their busy cells fall in different cache sets.
    PIXELS_PER_CELL = 2  # With fewer, clearing and summing a table costs more than it saves.

ctypedef fused code:
    uint16_t
    uint32_t

ctypedef fused intensity:
    uint8_t
    uint16_t
    int16_t
    float
    double

cdef struct Job:
    Point shape
    Py_ssize_t levels, first_line, last_line

cdef struct Group:  # Offsets that are counted together, each with its matrix.
    int size
    Py_ssize_t steps[MAX_GROUP]
    uint32_t* matrices[MAX_GROUP]


def quantize(
    const intensity[::1] values, double scale, double low, double width, int bins, int levels,
    pixel[::1] out,
):
    """Write each scaled value's bin, below `levels`. From `low` on, `bins` of them span `width`."""
    cdef Py_ssize_t i, size = values.shape[0]
    cdef const intensity* source = &values[0]
    cdef pixel* target = &out[0]
    cdef double place, top = levels - 1
    with nogil:
        for i in range(size):
            # Dividing last keeps a whole number that lies on the edge of a bin exactly on it.
            place = (source[i] * scale - low) * bins / width
            place = place if place > 0 else 0
            target[i] = <pixel> <int32_t> (place if place < top else top)


cdef inline void add_pairs(
    const pixel* image, Py_ssize_t step, Py_ssize_t start, Py_ssize_t stop,
    Py_ssize_t levels, uint32_t* matrix, int amount,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(start, stop):
        matrix[image[i] * levels + image[i + step]] += amount


# Line by line, either adds the true pairs of an offset or takes off those that wrap around.
cdef void walk_lines(
    const pixel* image, Job job, Point offset, uint32_t* matrix, bint unwrap
) noexcept nogil:
    cdef Point shape = job.shape
    cdef Py_ssize_t step = flat_step(offset, shape), width = shape.column, levels = job.levels
    cdef Py_ssize_t low = -step, high = shape.plane * shape.row * width - step
    cdef Py_ssize_t plane = job.first_line // shape.row, row = job.first_line % shape.row
    cdef Py_ssize_t line, start, left, right
    for line in range(job.first_line, job.last_line):
        start = left = right = line * width
        if has_line(shape, plane + offset.plane, row + offset.row):
            left += max(0, -offset.column)
            right += width - max(0, offset.column)
        if unwrap:
            add_pairs(image, step, max(start, low), min(left, high), levels, matrix, -1)
            add_pairs(image, step, max(right, low), min(start + width, high), levels, matrix, -1)
        else:
            add_pairs(image, step, left, right, levels, matrix, 1)
        row += 1
        if row == shape.row:
            plane, row = plane + 1, 0


# Returns whether the codes differ at all. `size` is a constant wherever this is inlined.
cdef inline bint encode(
    const pixel* image, Group group, int size, code levels, code* codes, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int k
    cdef code value, in_any = 0, in_all = <code> -1
    for i in range(length):
        value = image[i]
        for k in range(size):
            value = value * levels + image[i + group.steps[k]]
        codes[i] = value
        in_any |= value
        in_all &= value
    return in_any != in_all


# Neighbors often share a code, and an increment waits for the last one of the same cell. So
# consecutive increments come from distant parts of the chunk and go to different copies. Narrow
# codes are read two at a time, ahead of the increments, which leaves the memory ports to those.
cdef inline void tally(const code* codes, Py_ssize_t length, uint32_t** tables) noexcept nogil:
    cdef Py_ssize_t i, stream, gap = length // (2 * STREAMS) * 2
    cdef uint32_t twos[STREAMS]
    cdef uint32_t* copies[MAX_COPIES]
    for i in range(MAX_COPIES):
        copies[i] = tables[i]
    if code is uint16_t:
        for i in range(0, gap, 2):
            for stream in range(STREAMS):
                memcpy(&twos[stream], &codes[stream * gap + i], sizeof(uint32_t))
            for stream in range(STREAMS):
                copies[stream % MAX_COPIES][twos[stream] & 0xFFFF] += 1
            for stream in range(STREAMS):
                copies[(stream + 1) % MAX_COPIES][twos[stream] >> 16] += 1
    else:
        for i in range(gap):
            for stream in range(STREAMS):
                copies[stream % MAX_COPIES][codes[stream * gap + i]] += 1
    for i in range(gap * STREAMS, length):
        copies[0][codes[i]] += 1


cdef void count_codes(
    const pixel* image, Py_ssize_t total, Group group, code levels, code* codes, uint32_t** copies
) noexcept nogil:
    cdef Py_ssize_t length
    cdef bint varied
    while total > 0:
        length = min(total, CHUNK)
        if group.size == 1:
            varied = encode(image, group, 1, levels, codes, length)
        elif group.size == 2:
            varied = encode(image, group, 2, levels, codes, length)
        elif group.size == 3:
            varied = encode(image, group, 3, levels, codes, length)
        else:
            varied = encode(image, group, MAX_GROUP, levels, codes, length)
        if not varied:
            copies[0][codes[0]] += length
        elif length == CHUNK:
            tally(codes, CHUNK, copies)
        else:
            tally(codes, length, copies)
        image += length
        total -= length


# Adds the joint table to each offset's matrix, summing away its last axis after each.
cdef void split_joint(
    uint32_t* joint, Py_ssize_t cells, Py_ssize_t levels, Group group
) noexcept nogil:
    cdef Py_ssize_t line, lines_per_level, partner
    cdef uint32_t total
    cdef uint32_t* row
    cdef int k
    for k in reversed(range(group.size)):
        cells //= levels
        lines_per_level = cells // levels
        for line in range(cells):
            row = group.matrices[k] + line // lines_per_level * levels
            total = 0
            for partner in range(levels):
                row[partner] += joint[line * levels + partner]
                total += joint[line * levels + partner]
            joint[line] = total


# Counts the group's pairs in the flat run, wrapped ones included. `scratch` has `room` cells, and
# the padding of its copies.
cdef void count_group(
    const pixel* image, Job job, Group group, uint32_t* scratch, Py_ssize_t room
) noexcept nogil:
    cdef uint16_t narrow[CHUNK]
    cdef uint32_t wide[CHUNK]
    cdef uint32_t* copies[MAX_COPIES]
    cdef uint32_t* matrix
    cdef Py_ssize_t size = job.shape.plane * job.shape.row * job.shape.column
    cdef Py_ssize_t start = job.first_line * job.shape.column
    cdef Py_ssize_t stop = job.last_line * job.shape.column
    cdef Py_ssize_t i, k, step, first = start, last = stop, cells = job.levels

    # From `first` to `last`, every offset of the group has a partner.
    for k in range(group.size):
        first = clamp(-group.steps[k], first, last)
        last = clamp(size - group.steps[k], first, last)
        cells *= job.levels
    for k in range(group.size):
        step, matrix = group.steps[k], group.matrices[k]
        add_pairs(image, step, max(start, -step), min(first, size - step), job.levels, matrix, 1)
        add_pairs(image, step, max(last, -step), min(stop, size - step), job.levels, matrix, 1)

    cdef Py_ssize_t n_copies = min(room // cells, MAX_COPIES), pitch = cells + PADDING
    memset(scratch, 0, n_copies * pitch * sizeof(uint32_t))
    for k in range(MAX_COPIES):
        copies[k] = scratch + k % n_copies * pitch if n_copies else group.matrices[0]
    if pixel is uint8_t:
        count_codes(image + first, last - first, group, <uint16_t> job.levels, &narrow[0], copies)
    else:
        count_codes(image + first, last - first, group, <uint32_t> job.levels, &wide[0], copies)
    if n_copies:
        for k in range(1, n_copies):
            for i in range(cells):
                scratch[i] += scratch[k * pitch + i]
        split_joint(scratch, cells, job.levels, group)


cdef int group_size(Py_ssize_t levels, Py_ssize_t room) noexcept nogil:
    cdef int size = 1
    cdef Py_ssize_t cells = levels * levels * levels
    while size < MAX_GROUP and cells <= MAX_CODES and cells * MAX_COPIES <= room:
        size += 1
        cells *= levels
    return size


# Whether so many pairs of the flat run would wrap around that counting the true ones is quicker.
cdef inline bint wraps_often(Point offset, Point shape) noexcept nogil:
    return 4 * (
        (shape.plane - llabs(offset.plane))
        * (shape.row - llabs(offset.row))
        * (shape.column - llabs(offset.column))
    ) < 3 * shape.plane * shape.row * shape.column


cdef int count_offsets(
    const pixel[::1] image, Job job, const int64_t[:, ::1] offsets, uint32_t[:, :, ::1] counts
) except -1 nogil:
    cdef Py_ssize_t k, pixels = (job.last_line - job.first_line) * job.shape.column
    cdef Py_ssize_t room = min(pixels // PIXELS_PER_CELL, MAX_CELLS)
    cdef int full = group_size(job.levels, room)
    cdef bint unwrap
    cdef Point offset
    cdef Group group
    cdef uint32_t* scratch = <uint32_t*> malloc((room + MAX_COPIES * PADDING) * sizeof(uint32_t))
    if not scratch:
        raise MemoryError
    group.size = 0
    for k in range(offsets.shape[0]):
        offset = read_offset(&offsets[k, 0], offsets.shape[1], job.shape)
        unwrap = not wraps_often(offset, job.shape)
        walk_lines(&image[0], job, offset, &counts[k, 0, 0], unwrap)
        if unwrap:
            group.steps[group.size] = flat_step(offset, job.shape)
            group.matrices[group.size] = &counts[k, 0, 0]
            group.size += 1
        if group.size == full or (group.size and k == offsets.shape[0] - 1):
            count_group(&image[0], job, group, scratch, room)
            group.size = 0
    free(scratch)
    return 0


def count(
    image, tuple shape, const int64_t[:, ::1] offsets,
    Py_ssize_t first_line, Py_ssize_t last_line, uint32_t[:, :, ::1] counts,
):
    """Add to `counts` the pairs whose first pixel is on the given lines of the flattened image."""
    cdef Job job
    job.shape, job.levels = volume_shape(shape), counts.shape[1]
    job.first_line, job.last_line = first_line, last_line
    # Cython's own choice among fused types takes longer than counting a small image.
    cdef const uint8_t[::1] narrow
    cdef const uint16_t[::1] wide
    if job.levels <= 256:
        narrow = image
        with nogil:
            count_offsets(narrow, job, offsets, counts)
    else:
        wide = image
        with nogil:
            count_offsets(wide, job, offsets, counts)
