"""Names short enough for the margin of a plot."""

from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix

from semdb.views.page import shortened

_CONTEXT = 3  # characters kept before the place where names differ


def tick_names(names: Sequence[str], most: int = 16) -> list[str]:
    """Names that a cut in the middle would make alike begin where they differ, or failing that are numbered."""
    short = [shortened(name, most) for name in names]
    alike: dict[str, list[int]] = {}
    for place, name in enumerate(short):
        alike.setdefault(name, []).append(place)
    for places in alike.values():
        shared = len(commonprefix([names[at] for at in places]))  # noqa: RUF071 (these are not paths)
        if len(places) > 1 and (start := shared - _CONTEXT) > 0:
            for at in places:
                short[at] = "…" + shortened(names[at][start:], most - 1)
    times = Counter(short)
    return [name if times[name] == 1 else f"{name} ({place})" for place, name in enumerate(short, 1)]
