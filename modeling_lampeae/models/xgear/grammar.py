"""What constrained decoding may write next: the tags in order, and between them runs of the passage's words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class State(NamedTuple):
    """How far an output has come.

    Attributes:
        role: the index of the role that is being written.
        expects: "opening" or "closing" for that tag, "filler" for a filler's first token, or "more" within one.
        fillers: how many the role has, with any that is unfinished.
        length: the tokens of that one.
        places: each place in the passage at which its last token may stand.
    """

    role: int
    expects: str = "opening"
    fillers: int = 0
    length: int = 0
    places: tuple[int, ...] = ()


class Role(NamedTuple):
    opening: int
    closing: int
    slots: int


class Grammar:
    """The outputs that are allowed for one event. Tokens are in any numbering, the same throughout.

    Args:
        words: the tokens of each word of the passage.
        none: the tag [None].
        joiner: the tag [and].
        max_span: tokens in the longest filler.
    """

    def __init__(
        self, words: Iterable[Sequence[int]], roles: Sequence[Role], none: int, joiner: int, max_span: int
    ) -> None:
        self.roles, self.none, self.joiner, self.max_span = roles, none, joiner, max_span
        self.start = State(0) if roles else None
        self._tokens: list[int] = []
        # For each token, the tokens from it to the end of its word.
        self._rest: list[int] = []
        starts = []
        for word in words:
            starts.append(len(self._tokens))
            self._tokens += word
            self._rest += range(len(word), 0, -1)
        self._first = self._by_token(starts, 0)

    def allowed(self, state: State) -> list[int]:
        """Return the tokens that may follow. There is always one."""
        role = self.roles[state.role]
        if state.expects == "filler":
            return [*self._first, *(() if state.fillers else (self.none,))]
        if state.expects != "more":
            return [role.opening if state.expects == "opening" else role.closing]
        tokens = list(self._following(state))
        if any(self._rest[place] == 1 for place in state.places):
            tokens += [role.closing, *((self.joiner,) if state.fillers < role.slots else ())]
        return tokens

    def after(self, state: State, token: int) -> State | None:
        """Return the state after an allowed `token`, or None if the output is complete."""
        if token == self.roles[state.role].closing:
            return State(state.role + 1) if state.role + 1 < len(self.roles) else None
        if state.expects == "opening" or token == self.joiner:
            return State(state.role, "filler", state.fillers)
        if token == self.none:
            return State(state.role, "closing")
        if state.expects == "filler":
            return State(state.role, "more", state.fillers + 1, 1, tuple(self._first[token]))
        return state._replace(length=state.length + 1, places=tuple(self._following(state)[token]))

    def _following(self, state: State) -> dict[int, list[int]]:
        return self._by_token((place + 1 for place in state.places if place + 1 < len(self._tokens)), state.length)

    def _by_token(self, places: Iterable[int], length: int) -> dict[int, list[int]]:
        """Group `places` by token. Leave out those whose word would take a filler of `length` past `max_span`."""
        groups = defaultdict(list)
        for place in places:
            if length + self._rest[place] <= self.max_span:
                groups[self._tokens[place]].append(place)
        return groups


class FreeText:
    """Allows any token, up to the token `end` or a length of `limit`. Its state counts tokens."""

    start = 0

    def __init__(self, end: int, limit: int) -> None:
        self.end, self.limit = end, limit

    def after(self, state: int, token: int) -> int | None:
        return None if token == self.end or state + 1 >= self.limit else state + 1
