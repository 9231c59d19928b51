"""From the words as written to the words that are modelled: stop words, stems, frequency cuts."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import Stemmer
import stopwordsiso

from earnest.effort.text.tokens import Tokens
from earnest.errors import InputError, unknown

# The paper keeps the words whose share of the corpus lies between these.
RAREST, COMMONEST = 1e-5, 0.99

_STEMMED_AT_ONCE = 500_000

_NAMES = """
    af afrikaans  ar arabic  bg bulgarian  bn bengali  ca catalan  cs czech  da danish  de german
    el greek  en english  eo esperanto  es spanish  et estonian  eu basque  fa persian  fi finnish
    fr french  ga irish  he hebrew  hi hindi  hr croatian  hu hungarian  hy armenian  id indonesian
    it italian  ja japanese  ko korean  lt lithuanian  lv latvian  ne nepali  nl dutch  no norwegian
    pl polish  pt portuguese  ro romanian  ru russian  sk slovak  sl slovenian  sr serbian
    sv swedish  sw swahili  ta tamil  th thai  tr turkish  uk ukrainian  ur urdu  vi vietnamese
    yi yiddish  zh chinese
""".split()  # noqa: SIM905
_CODES = dict(zip(_NAMES[1::2], _NAMES[::2], strict=True))

# Only the words of grammar. The Stopwords ISO list for English would also drop a thousand words
# that show an author's habits ("perhaps", "basically") or subject ("test", "value").
_ENGLISH_GRAMMAR = """
    a an the this that these those some any each every all both no other such own same
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves
    what which who whom whose when where why how here there
    am is are was were be been being have has had having do does did doing can cannot could will
    would shall should
    about above after against at before below between by down during for from in into of off on
    out over through to under until up with
    and but or nor if because as while so than then not only too very again once more most few
    just also
    aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't shouldn't wasn't
    weren't won't wouldn't i'd i'll i'm i've we'll you'll he'll she'll it'll they'll
"""


class NoWordsError(InputError):
    """The posts have no words to measure effort on."""


def language_name(language: str) -> str:
    """The English name of a language given by name or ISO 639-1 code; or "none"."""
    wanted = language.strip().lower().replace("_", "-").split("-")[0]
    name = {code: name for name, code in _CODES.items()}.get(wanted, wanted)
    if name not in (*_CODES, "none"):
        raise unknown("language", language, [*_CODES, "none"])
    return name


def uses(tokens: Tokens) -> pl.DataFrame:
    """Each `form` that is written, and its `count`."""
    counts = np.bincount(tokens.words, minlength=len(tokens.vocabulary))
    return pl.DataFrame({"form": tokens.vocabulary, "count": counts}).filter(pl.col("count") > 0)


@dataclass(frozen=True)
class Lexicon:
    """The stems that pass the paper's filters, each spelt as its commonest written form."""

    vocabulary: pl.Series
    forms: pl.DataFrame  # each `form` of those stems, its `count`, and its stem's `number`

    def content_words(self, tokens: Tokens) -> Tokens:
        numbers = tokens.vocabulary.replace_strict(
            *self.forms["form", "number"], default=-1, return_dtype=pl.Int32
        )
        words = numbers.to_numpy()[tokens.words]
        return replace(tokens, words=words, vocabulary=self.vocabulary).keeping(words >= 0)


def lexicon_of(forms: pl.DataFrame, language: str) -> Lexicon:
    """From the `uses` in a whole corpus."""
    slices = (each["form"] for each in forms.iter_slices(_STEMMED_AT_ONCE))
    stemmed = [pl.Series(dtype=pl.String), *(_stems(each, language) for each in slices)]
    forms = forms.with_columns(stem=pl.concat(stemmed))
    stems = (
        forms.drop_nulls("stem")
        .sort("count", "form", descending=[True, False])
        .group_by("stem")
        .agg(pl.col("form").first(), pl.col("count").sum())
        .filter((pl.col("count") / pl.col("count").sum()).is_between(RAREST, COMMONEST))
        .sort("form")
        .with_row_index("number")
    )
    if stems.is_empty():
        raise NoWordsError(
            f"No word is left of the {forms['count'].sum():,} in these posts once code, "
            f"quotations, boilerplate, stop words (language: {language}) and very rare or "
            "ubiquitous words are removed. Effort needs posts with some prose in them."
        )
    kept = forms.join(stems["stem", "number"], on="stem").drop("stem")
    return Lexicon(stems["form"].alias("word"), kept)


def _stems(forms: pl.Series, language: str) -> pl.Series:
    """Each form's stem, or null for a stop word or a lone letter."""
    stop_words = _stop_words(language)
    # An apostrophe ties a clitic to its word, on either side: l'homme, brewer's.
    parts = forms.str.split("'")
    core = parts.list.get(parts.list.eval(pl.element().str.len_chars()).list.arg_max())
    dropped = (
        forms.is_in(stop_words)
        | core.is_in(stop_words)
        | (core.str.len_bytes() < 3) & (core.str.len_chars() < 2)
    )
    if language in Stemmer.algorithms():
        core = pl.Series(Stemmer.Stemmer(language, 0).stemWords(core.to_list()), dtype=pl.String)
    return pl.select(pl.when(~dropped).then(core)).to_series()


def _stop_words(language: str) -> list[str]:
    if language == "english":
        return _ENGLISH_GRAMMAR.split()
    return sorted(stopwordsiso.stopwords(_CODES[language])) if language in _CODES else []
