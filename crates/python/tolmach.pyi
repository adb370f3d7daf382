from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, final, overload

__all__ = ["Error", "LanguageModel", "Score", "Translator", "align", "score", "train"]

_Path: TypeAlias = str | PathLike[str]
_Lines: TypeAlias = _Path | Sequence[str]
_Metric: TypeAlias = Literal["bleu", "chrf", "chrf++", "ter", "nist", "wer"]

class Error(Exception): ...

@final
class Translator:
    def __new__(
        cls,
        model: _Path,
        *,
        source_language: str | None = None,
        target_language: str | None = None,
        glossary: _Path | Mapping[str, str] | None = None,
        tm: _Path | None = None,
    ) -> Translator: ...
    @property
    def languages(self) -> tuple[str, str]: ...
    @overload
    def translate(self, text: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Sequence[str] | PathLike[str]) -> list[str]: ...
    def n_best(self, line: str, n: int) -> list[tuple[str, float]]: ...
    def translate_file(self, path: _Path, out: _Path) -> None: ...

def train(
    source: _Lines,
    target: _Lines | None = None,
    *,
    out: _Path,
    dev: tuple[_Lines, _Lines] | None = None,
    source_language: str | None = None,
    target_language: str | None = None,
    settings: dict[str, Any] | None = None,
) -> Translator: ...
def align(source: _Lines, target: _Lines) -> list[list[tuple[int, int]]]: ...

@final
class LanguageModel:
    def __new__(cls, path: _Path) -> LanguageModel: ...
    @staticmethod
    def train(text: _Lines, order: int = 5) -> LanguageModel: ...
    def save(self, path: _Path) -> None: ...
    def score(self, text: _Lines) -> list[float]: ...
    def perplexity(self, text: _Lines) -> float: ...

@final
class Score:
    @property
    def metric(self) -> str: ...
    @property
    def score(self) -> float: ...
    @property
    def signature(self) -> str: ...

def score(
    hypotheses: _Lines, *references: _Lines, metric: _Metric = "bleu", tokenize: str | None = None
) -> Score: ...
