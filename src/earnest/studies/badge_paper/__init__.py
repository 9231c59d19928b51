"""Kusmierczyk and Nørvåg's experiments: on synthetic users (section 6), and on a real badge (7)."""

from earnest.studies.badge_paper.reproduction import Reproduction, reproduce_figures
from earnest.studies.badge_paper.study import PaperStudy, paper_methods, reproduce_study

__all__ = ["PaperStudy", "Reproduction", "paper_methods", "reproduce_figures", "reproduce_study"]
