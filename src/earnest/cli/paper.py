"""The options of the badge paper's methods, shared by every command that can run them."""

import inspect
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from earnest.badges.paper import PaperOptions
from earnest.cli.signatures import Command, parameters_of, with_parameters

_OPTIONS: dict[str, tuple[Any, str]] = {
    "window_days": (float, "days on each side of the award."),
    "level": (float, "the test's significance level."),
    "draws": (int, "virtual badges per holder."),
    "margin": (float, "days about the award that virtual badges keep clear of."),
    "prior": (str, "Poisson clustering's prior, logistic or constant."),
    "restarts": (int, "starting points of each fit."),
    "clusters": (int, "Gaussian clusters per class."),
    "fpr": (float, "share of the test's positives believed false."),
    "fnr": (float, "share of the test's negatives believed false."),
    "sigma": (float, "weight of those beliefs against the features."),
    "predict": (str, "reach prospects by classifier or co-clustering."),
    "min_reputation": (int | None, "reputation that a prospect needs."),
    "location": (bool, "have location among its features."),
    "word_vectors": (Path | None, "embed places with this word2vec file."),
}


def takes_paper_options(command: Command) -> Command:
    """Replace a command's last parameter, `**options`, with the fields of `PaperOptions`."""
    parameters = parameters_of(command)[:-1]
    parameters += [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=getattr(PaperOptions, name),
            annotation=Annotated[kind, Option(help=f"Badge paper: {text}")],
        )
        for name, (kind, text) in _OPTIONS.items()
    ]
    return with_parameters(command, parameters)
