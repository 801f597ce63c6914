"""Reuse of the memory of temporary arrays, which a new process would otherwise request again."""

import numpy as np

PRIMING_BLOCK_BYTES = 30_000_000  # glibc adapts its thresholds to blocks of up to 32 MiB.


def prime_allocator() -> None:
    """Make glibc keep up to twice ``PRIMING_BLOCK_BYTES`` of freed memory for reuse.

    glibc returns free memory to the system once it exceeds twice the largest block that it has
    freed (see ``M_MMAP_THRESHOLD`` in mallopt(3)). The temporary arrays of one image or one batch
    of shapes exceed that, so each would cause thousands of page faults. The block here is never
    written, and so occupies no memory. Other allocators are unaffected.
    """
    np.empty(PRIMING_BLOCK_BYTES, np.uint8)
