"""The award against placebo thresholds, where nothing is awarded.

`contrast` compares pace on the two sides of each window, `counts` what people do next at each
count, and `amounts` the size of actions. `timing`, `payoff` and `comebacks` say to what end.
`evidence` gathers them all, and `patterns` names what they show. `null`, `mixture`, `quitting` and
`share` say how many were moved; `members` who; `spillover` what else they did.
"""
