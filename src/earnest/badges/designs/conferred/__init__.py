"""Badges that come from other people or the calendar, at a moment that members do not choose."""
