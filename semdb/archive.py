"""Versioned binary files: a tree of JSON values and numpy arrays in a zip, with no pickle."""

import json
import zipfile
import zlib
from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.files import PathLike, file_errors, open_bytes, replacing, shown_name

State = dict[str, Any]
_ARRAY = "$array"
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
    save = np.savez_compressed if compress else np.savez
    with replacing(path, binary=True) as file:
        save(file, allow_pickle=False, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def read_archive(path: PathLike, kind: str, version: int) -> State:
    """Load what `write_archive` saved, refusing a damaged file, another kind, or a newer version."""
    with file_errors("read", name := shown_name(path)), open_bytes(path) as file:
        try:
            with zipfile.ZipFile(file) as members:
                header = json.loads(
                    _read_array(members, "header").tobytes(),
                    object_hook=lambda item: _read_array(members, item[_ARRAY]) if _ARRAY in item else item,
                )
            found_kind, found_version, state = header["kind"], header["version"], header["state"]
        except _DAMAGE as error:
            raise SemdbError(f"{name} is cut short, altered, or not a semdb {kind} file") from error
    if found_kind != kind:
        raise SemdbError(f"{name} holds a {found_kind}, not a {kind}")
    if found_version > version:
        raise SemdbError(f"{name} has format version {found_version}; this semdb reads up to {version}, so upgrade it")
    return dict(state)


def _read_array(members: zipfile.ZipFile, name: str) -> Any:
    with members.open(f"{name}.npy") as member:
        try:
            return np.lib.format.read_array(member, allow_pickle=False)
        finally:
            member.read()  # the checksum is only compared at the member's end
