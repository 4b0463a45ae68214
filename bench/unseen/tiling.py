"""How a kernel on the A2 would split its work, for the faults of library operators."""

CORES = 48
CUBE_CORES = CORES // 2
BUFFER_BYTES = 196_608
RESERVED_BYTES = 1024
BLOCK_BYTES = 32
CORE_EXCEPTION = "synchronize failed, error code is 507015"


def ceil_div(count: int, unit: int) -> int:
    return -(-count // unit)


def round_up(count: int, unit: int) -> int:
    return ceil_div(count, unit) * unit


def tile_of(element_bytes: int) -> int:
    """The elements that fit, if each takes this much in all the buffers. They fill whole blocks."""
    return (BUFFER_BYTES - RESERVED_BYTES) // element_bytes // BLOCK_BYTES * BLOCK_BYTES


def per_core(units: int) -> int:
    return max(ceil_div(units, CORES), 1)
