"""The award against placebo thresholds, where nothing is awarded.

`contrast` compares pace on the two sides of each window, and `evidence` tests it, with `quitting`.
`null`, `mixture` and `share` say how many were moved; `members` who; `payoff` and `spillover` to
what end.
"""
