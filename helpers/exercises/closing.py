"""The answer to the exercise of the closing notebook."""

from collections.abc import Callable

from helpers.exercises.key import Key


def studies_needed() -> Key:
    variance, margin = 0.05 * 0.95, 0.01
    return Key(
        right=variance / (margin / 2) ** 2,
        hint="Set two standard errors equal to 0.01, square both sides, and solve for n.",
        mistakes=[
            (variance / margin**2, "That makes one standard error 0.01. The margin is two."),
            (0.25 / (margin / 2) ** 2, "That is for a share of one half. Use p = 0.05."),
        ],
        tolerance=80,  # admits 1.96 standard errors in place of two
    )


KEYS: dict[str, Callable[[], Key]] = {"5.1": studies_needed}
