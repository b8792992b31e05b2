"""Running stages on demand, and again only when something that they read has changed."""

import inspect
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

Stage = Callable[..., Any]
"""Its parameters' names declare what it reads: other stages, or inputs."""

_KEPT_PER_STAGE = 2  # so that an undo, or a look at the uncorrected result, recomputes nothing


@dataclass(frozen=True)
class Plan:
    """Which function makes each named value, and the values that are simply given."""

    stages: Mapping[str, Stage | str]  # a string is another name, for the same value
    inputs: Mapping[str, object]
    _origins: dict[str, dict[str, object]] = field(default_factory=dict, init=False)

    def resolve(self, name: str) -> str:
        stage = self.stages.get(name)
        return self.resolve(stage) if isinstance(stage, str) else name

    def stage(self, name: str) -> Stage:
        stage = self.stages[self.resolve(name)]
        assert not isinstance(stage, str)
        return stage

    def origins(self, name: str) -> dict[str, object]:
        """Every stage and input that a value depends on, however indirectly."""
        name = self.resolve(name)
        if name in self.inputs:
            return {name: self.inputs[name]}
        if name not in self._origins:
            found: dict[str, object] = {name: self.stage(name)}
            for read in _reads(self.stage(name)):
                found |= self.origins(read)
            self._origins[name] = found
        return self._origins[name]


class Memory:
    """The latest values of each stage, with their origins. Threads share what each computes."""

    def __init__(self) -> None:
        self._kept: dict[Stage, list[tuple[dict[str, object], Any]]] = {}
        self._locks: dict[Stage, threading.Lock] = {}

    def get(self, plan: Plan, name: str, announce: Callable[[str], None]) -> Any:
        """A value, computed if need be. `announce` gets the name of each stage about to run."""
        name = plan.resolve(name)
        if name in plan.inputs:
            return plan.inputs[name]
        stage, origins = plan.stage(name), plan.origins(name)
        with self._locks.setdefault(stage, threading.Lock()):
            kept = self._kept.setdefault(stage, [])
            for index, (earlier, value) in enumerate(kept):
                if earlier == origins:
                    kept.insert(0, kept.pop(index))
                    return value
            arguments = [self.get(plan, read, announce) for read in _reads(stage)]
            announce(name)
            value = stage(*arguments)
            self.put(plan, name, value)
            return value

    def put(self, plan: Plan, name: str, value: object) -> None:
        """Take a value as what its stage gives under this plan."""
        kept = self._kept.setdefault(plan.stage(name), [])
        kept.insert(0, (plan.origins(name), value))
        del kept[_KEPT_PER_STAGE:]


@cache
def _reads(stage: Stage) -> tuple[str, ...]:
    return tuple(inspect.signature(stage).parameters)
