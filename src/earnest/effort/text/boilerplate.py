"""Passages that recur word for word: templates, signatures and canned replies."""

import numpy as np

from earnest.arrays import Ints, compiled
from earnest.effort.text.tokens import Tokens, WordIds

_PASSAGE, _TEXTS = 12, 5  # a run of so many words is boilerplate once it is in so many texts

_MIXER = 0x5851F42D4C957F2D


def without_boilerplate(tokens: Tokens) -> Tokens:
    """If that would be most of the words, it is how this community writes, and all stay."""
    passages = _passages(tokens.words, tokens.offsets)
    passages.sort()
    later = passages[_TEXTS - 1 :]
    common = np.unique(later[later == passages[: len(later)]])
    del passages, later
    words, offsets = _without(tokens.words, tokens.offsets, common)
    return (
        Tokens(words, offsets, tokens.vocabulary) if 2 * len(words) > len(tokens.words) else tokens
    )


@compiled
def _hashes(words: WordIds) -> Ints:
    """One for the passage that starts at each word."""
    hashes = np.zeros(max(len(words) - _PASSAGE + 1, 0), np.int64)
    for place in range(_PASSAGE):
        for start in range(len(hashes)):
            hashes[start] = hashes[start] * _MIXER + words[start + place]
    return hashes


@compiled
def _passages(words: WordIds, offsets: Ints) -> Ints:
    """The hashes of each text's distinct passages."""
    found, filled = np.empty(len(words), np.int64), 0
    for text in range(len(offsets) - 1):
        for passage in set(_hashes(words[offsets[text] : offsets[text + 1]])):
            found[filled] = passage
            filled += 1
    return found[:filled]


@compiled
def _without(words: WordIds, offsets: Ints, common: Ints) -> tuple[WordIds, Ints]:
    kept, ends, filled = np.empty_like(words), np.zeros_like(offsets), 0
    for text in range(len(offsets) - 1):
        own = words[offsets[text] : offsets[text + 1]]
        hashes, resumes = _hashes(own), 0
        for place, word in enumerate(own):
            if place < len(hashes):
                at = np.searchsorted(common, hashes[place])
                if at < len(common) and common[at] == hashes[place]:
                    resumes = place + _PASSAGE
            if place >= resumes:
                kept[filled] = word
                filled += 1
        ends[text + 1] = filled
    return kept[:filled], ends
