"""How long to wait before the next try."""

# Providers lock an account after a handful of wrong passwords in a row.
REFUSED_FIRST_S = 120
REFUSED_LONGEST_S = 3600


class Backoff:
    def __init__(self, first_ms: int, longest_ms: int) -> None:
        self._first, self._longest = first_ms / 1000, longest_ms / 1000
        self._last = 0.0

    def next(self, slowly: bool = False) -> float:
        first = REFUSED_FIRST_S if slowly else self._first
        longest = REFUSED_LONGEST_S if slowly else self._longest
        self._last = min(max(first, 2 * self._last), longest)
        return self._last

    def reset(self) -> None:
        self._last = 0.0

    def reset_after(self, worked_for_s: float) -> None:
        """A link that drops as soon as it is up must not be redialled at full speed."""
        if worked_for_s >= min(self._last, self._longest):
            self.reset()
