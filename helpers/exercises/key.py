"""An exercise's answer, its usual mistakes, and how a student's answer is judged."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

CORRECT = "Correct."
BLANK = "Not answered yet: put your answer in place of the three dots, and run both cells."


@dataclass(frozen=True)
class Key:
    """The right answer, a general hint, and plausible wrong answers with a hint each."""

    right: Any
    hint: str
    mistakes: Sequence[tuple[Any, str]] = ()
    tolerance: float = 0.01

    def judge(self, answer: Any) -> str:
        if answer is ... or answer is None:
            return BLANK
        if self._matches(answer, self.right):
            return CORRECT
        hints = (hint for wrong, hint in self.mistakes if self._matches(answer, wrong))
        return f"Not yet. {next(hints, self.hint)}"

    def shown(self) -> str:
        """The right answer as a solution prints it, one decimal finer than it is judged."""
        decimals = max(0, math.ceil(1 - math.log10(self.tolerance or 1e-6)))
        items = [
            np.format_float_positional(item, decimals, trim="-")
            if isinstance(item, float)
            else item
            for item in _items(self.right)
        ]
        text = ", ".join(map(str, items))
        return f"{{{text}}}" if isinstance(self.right, Set) else text

    def rules(self) -> dict[str, Any]:
        """What an answer box on the site needs to give the verdicts of :meth:`judge`."""
        items = _items(self.right)
        if isinstance(self.right, Set):
            kind = "set"
        elif len(items) > 1:
            kind = "list"
        else:
            kind = "word" if isinstance(items[0], str | bool) else "number"
        known = [self.right, *(wrong for wrong, _ in self.mistakes)]
        return {
            "kind": kind,
            "tolerance": self.tolerance,
            # As text, because JSON has no infinity.
            "known": [(list(map(str, _items(each))), self.judge(each)) for each in known],
            "otherwise": self.judge(object()),
        }

    def _matches(self, answer: Any, expected: Any) -> bool:
        try:
            if isinstance(expected, str):
                return isinstance(answer, str) and answer.strip().lower() == expected.lower()
            if isinstance(expected, Set):
                return set(answer) == expected
            if isinstance(expected, pd.Series) and isinstance(answer, pd.Series | Mapping):
                if set(answer.keys()) != set(expected.index):
                    return False
                answer = pd.Series(answer)[expected.index]
            given, wanted = np.squeeze(np.asarray(answer)), np.squeeze(np.asarray(expected))
            if given.shape != wanted.shape:
                return False
            if wanted.dtype.kind in "iuf":
                return np.allclose(given.astype(float), wanted, rtol=0, atol=self.tolerance)
            return bool((given == wanted).all())
        except (TypeError, ValueError):  # an answer of another kind altogether
            return False


def _items(answer: Any) -> list[Any]:
    return sorted(answer, key=str) if isinstance(answer, Set) else np.ravel(answer).tolist()
