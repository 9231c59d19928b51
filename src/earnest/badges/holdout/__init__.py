"""A holdout group: members who could not get the badge, against those who could."""

from earnest.badges.holdout.analysis import analyse

__all__ = ["analyse"]
