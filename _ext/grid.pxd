# Images and volumes as one flat run of gray levels, and the offsets that pair their pixels.

from libc.stdint cimport int64_t, uint8_t, uint16_t

ctypedef fused pixel:
    uint8_t
    uint16_t

cdef struct Point:  # A shape, a place or an offset. An image is a volume of one plane.
    Py_ssize_t plane, row, column


cdef inline Point volume_shape(tuple shape):
    return Point(shape[0] if len(shape) == 3 else 1, shape[len(shape) - 2], shape[len(shape) - 1])


cdef inline Py_ssize_t clamp(int64_t value, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    return min(max(value, low), high)


# An offset that leaves the volume pairs nothing however long it is, so it is cut to a safe length.
cdef inline Point read_offset(const int64_t* steps, Py_ssize_t axes, Point shape) noexcept nogil:
    cdef Point offset
    offset.plane = clamp(steps[0], -shape.plane, shape.plane) if axes == 3 else 0
    offset.row = clamp(steps[axes - 2], -shape.row, shape.row)
    offset.column = clamp(steps[axes - 1], -shape.column, shape.column)
    return offset


cdef inline Py_ssize_t flat_step(Point offset, Point shape) noexcept nogil:
    return (offset.plane * shape.row + offset.row) * shape.column + offset.column


cdef inline bint has_line(Point shape, Py_ssize_t plane, Py_ssize_t row) noexcept nogil:
    return 0 <= plane < shape.plane and 0 <= row < shape.row
