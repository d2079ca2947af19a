"""Reads the refs of a repository that keeps them in reftables, as Git's `reftable` manual page describes them.

Such a repository has a stack of binary tables, in which newer ones override older ones. A table is a header and a
series of blocks, and a block holds records that are sorted by the ref's name.

A ref's value is returned as an ordinary ref file would hold it: a commit's id, or `ref: ` and another ref's name.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from io import BytesIO

from project_memory.files import read_bytes

_VERSION_1 = b"REFT\x01"  # How a table of version 1 starts.
_HEADER_SIZE = 24  # In bytes. In version 2, the name of the hash function follows the header.
_HASH_NAME_SIZE = 4
_ID_SIZES = {b"sha1": 20, b"s256": 32}  # The bytes in a commit's id, by the name of the hash function.

# A block has a type, a length, the records, a list of restart points, and the count of those. Restart points are
# offsets for a binary search, and are not used here. The sizes are in bytes.
_REF_BLOCK = b"r"  # The type of a block of refs.
_BLOCK_TYPE_SIZE = 1
_BLOCK_LENGTH_SIZE = 3
_RESTART_POINT_SIZE = 3
_RESTART_COUNT_SIZE = 2

# The kinds of value that a record can have.
_DELETED, _ONE_ID, _TAG_AND_ITS_TARGET, _SYMBOLIC = range(4)
_KIND_RANGE = 8  # A record packs two values into one number: suffix length * 8 + kind.

# The two parts of each byte of a variable-length integer.
_MORE_BYTES_FLAG = 0x80
_VALUE_BITS_MASK = 0x7F


def head(git_dir: str) -> str:
    """Return the value of a worktree's HEAD, or "" if it cannot be read."""
    for table in reversed(_tables(git_dir)):
        for name, value in _refs_in(table):
            if name == "HEAD":
                return value
            if name > "HEAD":  # The names are sorted, so HEAD is not in this table.
                break
    return ""


def refs(git_dir: str) -> dict[str, str]:
    """Return each ref's value by its full name. Deleted refs are left out."""
    latest_values: dict[str, str] = {}
    for table in _tables(git_dir):
        latest_values.update(_refs_in(table))
    return {name: value for name, value in latest_values.items() if value}


def _tables(git_dir: str) -> list[str]:
    """Return the paths of the repository's tables, oldest first."""
    folder = os.path.join(git_dir, "reftable")
    names = os.fsdecode(read_bytes(os.path.join(folder, "tables.list"))).split()
    return [os.path.join(folder, name) for name in names]


def _refs_in(path: str) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each ref in one table. A deleted ref has an empty value."""
    table = read_bytes(path)
    try:
        if table.startswith(_VERSION_1):
            position = _HEADER_SIZE
            id_size = _ID_SIZES[b"sha1"]
        else:
            position = _HEADER_SIZE + _HASH_NAME_SIZE
            id_size = _ID_SIZES[table[_HEADER_SIZE:position]]
        for records in _ref_blocks(table, position):
            yield from _records(records, id_size)
    except LookupError:  # The table is cut short or damaged. What has been read so far is still of use.
        return


def _ref_blocks(table: bytes, position: int) -> Iterator[bytes]:
    """Yield the bytes of the records in each block of refs. `position` is the offset of the first block's type."""
    block_start = 0  # The first block's length is counted from the start of the file, header included.
    while table.startswith(_REF_BLOCK, position):
        length_start = position + _BLOCK_TYPE_SIZE
        records_start = length_start + _BLOCK_LENGTH_SIZE
        block_end = block_start + int.from_bytes(table[length_start:records_start], "big")
        if block_end <= position:  # The length is damaged.
            return
        count_start = block_end - _RESTART_COUNT_SIZE
        restart_count = int.from_bytes(table[count_start:block_end], "big")
        records_end = count_start - restart_count * _RESTART_POINT_SIZE
        yield table[records_start:records_end]
        position = block_end
        while table[position] == 0:  # Skip the padding between blocks.
            position += 1
        block_start = position


def _records(block: bytes, id_size: int) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each ref in a block. `id_size` is the length of a commit's id in bytes."""
    stream = BytesIO(block)
    name = b""
    while stream.tell() < len(block):
        # A name is stored as the length of the prefix that it shares with the previous name, and the remaining suffix.
        # The suffix's length and the value's kind are packed into one number.
        prefix_length = _read_varint(stream)
        suffix_length, kind = divmod(_read_varint(stream), _KIND_RANGE)
        name = name[:prefix_length] + stream.read(suffix_length)
        _read_varint(stream)  # Skip the number of the update that wrote the ref.
        if kind == _DELETED:
            value = ""
        elif kind == _SYMBOLIC:
            target_length = _read_varint(stream)
            value = "ref: " + os.fsdecode(stream.read(target_length))
        else:
            value = stream.read(id_size).hex()
            if kind == _TAG_AND_ITS_TARGET:
                stream.read(id_size)  # Skip the id of what the tag points at.
        yield os.fsdecode(name), value


def _read_varint(stream: BytesIO) -> int:
    """Read one of Git's variable-length integers.

    Each byte gives seven bits, most significant first, and its top bit says that another byte follows. The format
    adds 1 before each further byte, so that no number has two encodings.
    """
    byte = stream.read(1)[0]
    number = byte & _VALUE_BITS_MASK
    while byte & _MORE_BYTES_FLAG:
        byte = stream.read(1)[0]
        number = ((number + 1) << 7) + (byte & _VALUE_BITS_MASK)
    return number
