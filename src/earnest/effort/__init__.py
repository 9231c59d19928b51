"""Contribution effort, after Burel and He: text to tokens, stanines, the sampler, the result."""

from earnest.effort.analysis import contribution_effort
from earnest.effort.result import EffortResult
from earnest.effort.text.tokens import Tokens, tokenize
from earnest.effort.text.vocabulary import NoWordsError

__all__ = ["EffortResult", "NoWordsError", "Tokens", "contribution_effort", "tokenize"]
