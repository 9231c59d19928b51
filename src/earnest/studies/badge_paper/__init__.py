"""Kusmierczyk and Nørvåg's experiments: on synthetic users (section 6), and on a real badge (7)."""

from earnest.studies.badge_paper.reproduction import reproduce_figures
from earnest.studies.badge_paper.study import paper_methods, reproduce_study

__all__ = ["paper_methods", "reproduce_figures", "reproduce_study"]
