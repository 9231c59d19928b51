"""Contribution effort, after Burel and He: `text` makes words, and `jet` scores them."""

from earnest.effort.text.tokens import Tokens, tokenize
from earnest.effort.text.vocabulary import NoWordsError

__all__ = ["NoWordsError", "Tokens", "tokenize"]
