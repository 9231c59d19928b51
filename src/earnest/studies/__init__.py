"""Whatever needs several analyses: a whole community's run, and the papers' reproductions."""
