"""The default method: the award against placebo thresholds, where nothing is awarded.

`anchors` and `neighbours` make the `layout` of windows. `pace` scores the gaps in them, and
`contrast` compares the two sides. `evidence` gives the verdict, with `quitting`. `null`, `mixture`
and `share` say how many were moved; `members` and `drivers` who; `payoff` and `spillover` to what
end. `streaks` is a design of its own.
"""
