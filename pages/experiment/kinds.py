"""The kinds of value that a setting can hold. Each reads and writes its text in a link, and checks it."""

import math
from dataclasses import dataclass
from typing import Any, Protocol


class Kind(Protocol):
    @property
    def wanted(self) -> str:
        """What is allowed, in words."""

    def read(self, text: str) -> Any:
        """Raises ValueError for anything else."""

    def write(self, value: Any) -> str: ...


def _allow(condition: bool) -> None:
    if not condition:
        raise ValueError


@dataclass(frozen=True)
class Whole:
    """`optional` allows None, which is written as x."""

    low: int
    high: int
    optional: bool = False

    @property
    def wanted(self) -> str:
        return f"a whole number from {self.low:,} to {self.high:,}"

    def read(self, text: str) -> int | None:
        if self.optional and text == "x":
            return None
        _allow(self.low <= int(text) <= self.high)
        return int(text)

    def write(self, value: int | None) -> str:
        return "x" if value is None else str(value)


@dataclass(frozen=True)
class Real:
    """`optional` allows None, which is written as x."""

    low: float = -1e100
    high: float = 1e100
    optional: bool = False

    @property
    def wanted(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"

    def read(self, text: str) -> float | None:
        if self.optional and text == "x":
            return None
        _allow(math.isfinite(value := float(text)) and self.low <= value <= self.high)
        return value

    def write(self, value: float | None) -> str:
        # repr is exact. A plus sign in a link would be read as a space.
        return "x" if value is None else repr(float(value)).removesuffix(".0").replace("+", "")


@dataclass(frozen=True)
class Option:
    """`description` stands in for a list of options that is too long for a message."""

    options: tuple[str, ...]
    description: str = ""

    @property
    def wanted(self) -> str:
        return self.description or f"one of {', '.join(filter(None, self.options))}"

    def read(self, text: str) -> str:
        # A chat program may turn the %2B of kmeans++ back into +, which then arrives as a space.
        option = text if text in self.options else text.replace(" ", "+")
        _allow(option in self.options)
        return option

    def write(self, value: str) -> str:
        return value


@dataclass(frozen=True)
class Flag:
    wanted: str = "0 or 1"

    def read(self, text: str) -> bool:
        return bool(("0", "1").index(text))

    def write(self, value: bool) -> str:
        return str(int(value))


@dataclass(frozen=True)
class Text:
    longest: int = 220

    @property
    def wanted(self) -> str:
        return f"text of at most {self.longest:,} characters"

    def read(self, text: str) -> str:
        _allow(len(text) <= self.longest)
        return text

    def write(self, value: str) -> str:
        return value


@dataclass(frozen=True)
class Several:
    item: Kind
    most: int
    separator: str = "_"

    @property
    def wanted(self) -> str:
        return f"at most {self.most} items, each {self.item.wanted}"

    def read(self, text: str) -> tuple[Any, ...]:
        items = text.split(self.separator, self.most) if text else []
        _allow(len(items) <= self.most)
        return tuple(map(self.item.read, items))

    def write(self, value: tuple[Any, ...]) -> str:
        return self.separator.join(map(self.item.write, value))
