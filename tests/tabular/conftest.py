import pytest

from semdb.tabular.options import ReadOptions
from semdb.tabular.sources import read_sheet


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as a file, and give its path."""

    def save(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def table():
    """A source's header, and then its rows."""

    def read(source, expect=(), is_stream=False, **options):
        sheet = read_sheet(source, ReadOptions(**options), expect, is_stream=is_stream)
        return [sheet.header, *sheet]

    return read
