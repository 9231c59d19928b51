"""The page's names for the values of two columns."""

HYPOTHESES = {
    "supported": "Yes",
    "as expected, no control": "Seems so, but no control was run",
    "not beyond control": "Not shown: shuffled texts give as much",
    "no difference found": "No difference found",
    "opposite": "No: the opposite",
    "untestable": "Too few users to say",
}
DESIGNS = {
    "placebo": "Placebo thresholds",
    "launch": "Before and after the launch",
    "holdout": "An experiment",
    "vote": "The same vote, with and without a badge",
    "arrival": "Like members on the same day",
    "poisson": "Poisson clustering",
    "chi2": "Chi-square test",
    "bootstrap": "Virtual badges",
    "two-phase-chi2": "Two-phase, chi-square",
    "two-phase-bootstrap": "Two-phase, virtual badges",
}
