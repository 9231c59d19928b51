"""Badges that come from other people, or from the calendar."""

from earnest.rules.base import Rule


class Score(Rule):
    """Given each time that one of a member's posts first reaches a running score of `threshold`.

    A post is eligible if its author has a row of `action` at the post's own time.
    """

    kind = "score"
    by_votes = True


class Conferred(Rule):
    """Given at a moment that the member does not choose. Their `action`, if any, can set it off."""

    kind = "conferred"
    needs_threshold = False

    @property
    def unchosen(self) -> bool:
        return True


class Manual(Conferred):
    kind = "manual"
