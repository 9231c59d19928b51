"""The actions about each award and each placebo threshold, which several analyses compare."""
