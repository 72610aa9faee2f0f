"""Versioned binary files: a tree of JSON values and numpy arrays in a zip, with no pickle."""

import io
import json
import mmap
import struct
import zipfile
import zlib
from typing import IO, Any

import numpy as np

from semdb import files
from semdb.errors import SemdbError
from semdb.files import PathLike, file_errors, open_bytes, replacing, shown_name

State = dict[str, Any]
_ARRAY = "$array"
_ALIGNMENT, _PADDING = 64, 0xD935  # arrays begin on a multiple; the id of zip's extra field for padding
_LOCAL_HEADER, _ZIP64_FIELD = 30, 20  # bytes
_WORTH_MAPPING = 1 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


def write_archive(path: PathLike, kind: str, version: int, state: State, compress: bool = False) -> None:
    """Save `state`, whose leaves are JSON values or arrays. The same state gives the same bytes."""
    arrays: dict[str, Any] = {}

    def set_aside(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        arrays[name := f"array-{len(arrays)}"] = array
        return {_ARRAY: name}

    header = json.dumps({"kind": kind, "version": version, "state": state}, default=set_aside)
    with replacing(path, binary=True) as file, zipfile.ZipFile(file, "w") as members:
        for name, array in {"header": np.frombuffer(header.encode(), np.uint8), **arrays}.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            if compress:
                member.compress_type = zipfile.ZIP_DEFLATED
            elif array.nbytes >= _WORTH_MAPPING:
                gap = -(members.start_dir + _LOCAL_HEADER + len(member.filename) + _ZIP64_FIELD + 4) % _ALIGNMENT
                member.extra = struct.pack("<HH", _PADDING, gap) + bytes(gap)
            with members.open(member, "w", force_zip64=True) as written:
                array = np.require(array, requirements="C")
                np.lib.format.write_array_header_1_0(written, np.lib.format.header_data_from_array_1_0(array))
                written.write(array.reshape(-1).view(np.uint8).data)


def read_archive(path: PathLike, kind: str, version: int, mapped: bool = False) -> State:
    """Load what `write_archive` saved, refusing a damaged file, another kind, or a newer version.

    With `mapped`, large arrays are views of the file, which processes share and the system can page out. On Windows
    they are copies, since a file that is mapped cannot be replaced there.
    """
    with file_errors("read", name := shown_name(path)), open_bytes(path) as file:
        try:
            with zipfile.ZipFile(file) as members:
                source = file if mapped and isinstance(file, io.BufferedReader) and not files.IS_WINDOWS else None
                header = json.loads(
                    _read_array(members, "header", None).tobytes(),
                    object_hook=lambda item: _read_array(members, item[_ARRAY], source) if _ARRAY in item else item,
                )
            found_kind, found_version, state = header["kind"], header["version"], header["state"]
        except _DAMAGE as error:
            raise SemdbError(f"{name} is cut short, altered, or not a semdb {kind} file") from error
    if found_kind != kind:
        raise SemdbError(f"{name} is a saved {found_kind}, not a saved {kind}")
    if found_version > version:
        raise SemdbError(f"{name} has format version {found_version}; this semdb reads up to {version}, so upgrade it")
    return dict(state)


def _read_array(members: zipfile.ZipFile, name: str, file: IO[bytes] | None) -> Any:
    info = members.getinfo(f"{name}.npy")
    with members.open(info) as member:
        if file and info.extra and info.file_size >= _WORTH_MAPPING and info.compress_type == zipfile.ZIP_STORED:
            whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
            start = info.header_offset + _LOCAL_HEADER + sum(struct.unpack_from("<HH", whole, info.header_offset + 26))
            if zlib.crc32(data := whole[start : start + info.file_size]) != info.CRC:
                raise zipfile.BadZipFile(name)
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            return np.frombuffer(data, dtype, offset=member.tell()).reshape(shape)
        try:
            return np.lib.format.read_array(member, allow_pickle=False)
        finally:
            member.read()  # the checksum is only compared at the member's end
