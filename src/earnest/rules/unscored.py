"""Rules with no approach that the actions could show. A launch or an experiment can test them."""

from earnest.rules.base import Rule


class Period(Rule):
    """So many actions within a day, a month or a year."""

    kind = "period"


class Compound(Rule):
    kind = "compound"
    needs_threshold = False
