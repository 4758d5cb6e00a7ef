"""X-Gear's templates: the tags of a schema, and a template filled in and read back."""

from collections.abc import Iterator, Sequence

from ...data.schema import EventType, Schema, name_key, name_words

# Each tag that belongs to no role, with the word that its embedding starts from.
_FIXED = {"<Trigger>": "trigger", "<Template>": "template", "[None]": "none", "[and]": "and"}


class Tags:
    """Numbers the tags. They follow the backbone's vocabulary and no tokenizer knows them, so no text can hold one.

    Attributes:
        first: the id of the first tag.
        names: each tag's name, and the words that describe it, in the order of their ids.
    """

    def __init__(self, schema: Schema, first: int) -> None:
        self.first = first
        self.trigger, self.template, self.none, self.joiner = range(first, first + len(_FIXED))
        self.names = dict(_FIXED)
        self._opening: dict[str, int] = {}
        roles = {name_key(role): role for event_type in schema.types for role in event_type.roles}
        for key, role in sorted(roles.items()):
            self._opening[key] = first + len(self.names)
            # The prefix keeps a role called Trigger apart from the fixed tag.
            self.names |= {f"open {key}": name_words(role), f"close {key}": name_words(role) + ";"}

    @property
    def kinds(self) -> list[int]:
        """For each tag, 0 if it belongs to no role, 1 if it opens one and 2 if it closes one."""
        return [0] * len(_FIXED) + [1, 2] * len(self._opening)

    def opens(self, token: int) -> bool:
        """Whether `token` opens a role. The next id closes it."""
        return token > self.joiner and (token - self.joiner) % 2 == 1

    def fill(self, event_type: EventType, fillers: Sequence[tuple[int, Sequence[int]]] = ()) -> list[int]:
        """Return the type's template with `fillers`, each a role's index and tokens. Other roles get [None]."""
        ids = []
        for index, role in enumerate(event_type.roles):
            joined = [token for owner, tokens in fillers if owner == index for token in (self.joiner, *tokens)]
            opening = self._opening[name_key(role)]
            ids += [opening, *(joined[1:] or [self.none]), opening + 1]
        return ids

    def fillers(self, event_type: EventType, ids: Sequence[int]) -> Iterator[tuple[int, slice]]:
        """Yield the role's index and the place in `ids` of each filler. Any tag ends one, as does the end of `ids`."""
        roles = {self._opening[name_key(role)]: index for index, role in enumerate(event_type.roles)}
        role, start = None, 0
        for position, token in enumerate([*ids, self.template]):
            if token >= self.first:
                if role is not None and start < position:
                    yield role, slice(start, position)
                role, start = role if token in (self.joiner, self.none) else roles.get(token), position + 1
