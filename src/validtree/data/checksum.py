"""Noticing that a user's array has changed since it was checked.

Data is read in place, so that it may fill most of the memory. A change would void the checks, and
whatever was derived from it, such as the rows' means and lengths.
"""

from zlib import crc32

import numpy as np

from validtree.runtime.arrays import Array

# Both are odd, so that negating every number does not cancel out of the sums.
_BLOCK_ROWS, _BLOCK_COLUMNS = 63, 1021
_BLOCK_BYTES = 8 * _BLOCK_ROWS * _BLOCK_COLUMNS


def checksum(*arrays: Array) -> int:
    """Return a number that depends on each value of some C-contiguous arrays, and on its position.

    A CRC of everything would be slower than some verbs. So the bytes are laid out as blocks of
    64-bit words, and the CRC is of each block's row sums and column sums.
    """
    crc = 0
    for array in arrays:
        content = array.reshape(-1).view(np.uint8)
        end = len(content) - len(content) % _BLOCK_BYTES
        for block in content[:end].view(np.uint64).reshape(-1, _BLOCK_ROWS, _BLOCK_COLUMNS):
            crc = crc32(block.sum(axis=0), crc32(block.sum(axis=1), crc))
        crc = crc32(content[end:].data, crc)
    return crc
