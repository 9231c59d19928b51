"""Finds a badge's rule from its awards and the members' actions."""
