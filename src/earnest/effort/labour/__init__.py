"""The minutes that posts and comments take, learnt from those that can be timed."""
