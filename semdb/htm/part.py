"""What every HTM part shares: settings, state, files, copying and pickling."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any, ClassVar, Self

from semdb.archive import State, read_archive, write_archive
from semdb.errors import SemdbError, did_you_mean
from semdb.files import PathLike
from semdb.htm.upgrades import VERSION, upgraded

FILE_KIND = "HTM part"
KINDS: dict[str, type["Part"]] = {}


class Part:
    """An encoder, pooler, memory, predictor, anomaly likelihood or pipeline.

    A subclass names its `kind`, keeps each constructor argument in an attribute of the same name,
    and, if it learns, overrides `_learned` and `_restore`.
    """

    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    def __setattr__(self, name: str, value: Any) -> None:
        # Arrays are sized by the settings, and kernels check no bounds.
        if name[0] != "_" and hasattr(self, name):
            raise AttributeError(f"{name} is fixed once a {type(self).__name__} is made")
        super().__setattr__(name, value)

    def settings(self) -> State:
        """Return the kind and the constructor's arguments, as JSON values."""
        names = inspect.signature(type(self)).parameters
        return {"kind": self.kind} | {name: _plain(getattr(self, name)) for name in names}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Make an untrained part of the kind that `settings` names. Settings left out take their defaults."""
        import_module("semdb.htm.kinds")
        kinds = {kind: part for kind, part in KINDS.items() if issubclass(part, cls)}
        if not isinstance(settings, Mapping) or not isinstance(kind := settings.get("kind"), str):
            raise SemdbError(f"settings must be a mapping that names a kind: {', '.join(sorted(kinds))}")
        if kind not in kinds:
            hint = did_you_mean(kind, kinds)
            raise SemdbError(f"expected the kind {' or '.join(sorted(kinds))}, not '{kind}'{hint}")
        arguments = {name: value for name, value in settings.items() if name != "kind"}
        parameters = inspect.signature(kinds[kind]).parameters
        for name in arguments:
            if name not in parameters:
                raise SemdbError(f"{kind} has no setting '{name}'{did_you_mean(str(name), parameters)}")
        for name, parameter in parameters.items():
            if parameter.default is parameter.empty and name not in arguments:
                raise SemdbError(f"{kind} needs the setting '{name}'")
        return kinds[kind](**arguments)

    def to_state(self) -> State:
        """Return everything about this part, as a tree of JSON values and arrays that shares nothing with it."""
        return {"version": VERSION, "settings": self.settings(), "learned": self._learned()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild a part from any release's `to_state`, checking every value. `Part.from_state` takes any kind."""
        try:
            state = upgraded(state)
            part = cls.from_settings(state["settings"])
            part._restore(state["learned"])
        except (KeyError, TypeError, IndexError) as error:
            raise SemdbError(f"the state of an HTM part is incomplete or altered ({error!r})") from error
        return part

    def save(self, path: PathLike) -> None:
        """Write a file from which `load` resumes bit for bit."""
        write_archive(path, FILE_KIND, VERSION, self.to_state(), compress=True)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote. `Part.load` takes any kind."""
        state = read_archive(path, FILE_KIND, VERSION)
        try:
            return cls.from_state(state)
        except SemdbError as error:
            raise SemdbError(f"{path}: {error}") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state, (self.to_state(),)

    def __repr__(self) -> str:
        arguments = (f"{name}={getattr(self, name)!r}" for name in inspect.signature(type(self)).parameters)
        return f"{type(self).__name__}({', '.join(arguments)})"

    def _learned(self) -> State:
        return {}

    def _restore(self, learned: State) -> None:
        pass


def _plain(setting: Any) -> Any:
    if isinstance(setting, Part):
        return setting.settings()
    if isinstance(setting, Mapping):
        return {name: _plain(value) for name, value in setting.items()}
    return list(setting) if isinstance(setting, tuple) else setting
