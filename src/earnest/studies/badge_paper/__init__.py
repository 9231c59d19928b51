"""Kusmierczyk and Nørvåg's experiments: on synthetic users (section 6), and on a real badge (7)."""

from earnest.studies.badge_paper.reproduction import Reproduction, reproduce_figures

__all__ = ["Reproduction", "reproduce_figures"]
