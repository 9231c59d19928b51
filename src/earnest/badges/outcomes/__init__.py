"""What is measured of members. Each module gives one number per person, for any design to use."""

# The outcomes that several designs estimate. A design adds its own.
ACTIONS = "actions"
"""Actions per person, up to the horizon."""
LOG_RATE = "log_rate"
"""The logarithm of the action's rate."""
RETENTION = "retention"
"""The fraction who do anything on the days of the `retention` option."""
RETURN = "return"
"""The fraction who do anything in the 30 days after the award's sitting."""
SHARE_MOVED = "share_moved"
STOPPING = "stopping"
"""The fraction who stop altogether."""
