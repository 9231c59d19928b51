"""What is measured of members. Each module gives one number per person, for any design to use."""

# The outcomes that several designs estimate. A design adds its own.
ACTIONS = "actions"
"""Actions per person, up to the horizon."""
LOG_RATE = "log_rate"
"""The logarithm of the action's rate."""
SHARE_MOVED = "share_moved"
STOPPING = "stopping"
"""The fraction who stop altogether."""
