"""A badge's launch as a natural experiment."""

from earnest.badges.launch.analysis import analyse
from earnest.badges.launch.dating import launch_of

__all__ = ["analyse", "launch_of"]
