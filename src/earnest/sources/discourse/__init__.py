"""Discourse forums: a backup, a live database, or tables that someone has exported."""

from earnest.sources.discourse.badges import with_builtin_badges
from earnest.sources.discourse.exports import SIDE_TABLES, with_audiences

__all__ = ["SIDE_TABLES", "with_audiences", "with_builtin_badges"]
