from collections import Counter
from itertools import chain, pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earnest import Community, InputError
from earnest.effort import NoWordsError, tokenize
from earnest.effort.text import boilerplate, reading, tokens
from earnest.effort.text.content import content_words
from earnest.effort.text.vocabulary import language_name, lexicon_of, uses
from earnest.execution import executor


def spelt(found):
    words = found.vocabulary.gather(found.words).to_list()
    return [" ".join(words[start:stop]) for start, stop in pairwise(found.offsets)]


def modelled(*texts, language="english"):
    found = tokenize(pl.Series(texts))
    return spelt(lexicon_of(uses(found), language).content_words(found))


def without_boilerplate(texts):
    """Each word is its own stem here, and none is a stop word."""
    posts = pl.DataFrame({"user": "ann", "time": "2020-01-01", "text": texts}).with_row_index(
        "post"
    )
    with executor(2) as pool:
        read = reading.read_texts(Community(posts=posts), pool, worded=pl.lit(True), forms=False)
        words, lexicon = content_words(read, "none", pool)
    return spelt(tokens.Tokens.of(words.whole()["words"], lexicon.vocabulary))


CASES = {
    "Plain words, 42 of them: sha256!": "plain words of them sha256",
    "<p>One</p><p>t<b>w</b>o&amp;caf&eacute;<br>end</p>": "one two café end",
    "<p>a</p><pre><code>code</code></pre><p>b <code>x</code>c</p>": "a b c",
    "<blockquote>a<blockquote>b</blockquote>c</blockquote>mine": "mine",
    "<h1>Title</h1>\n<p>first</p>\n\n    <p>indented</p>": "title first indented",
    '<p>see <a href="https://example.org/x">this</a><img alt="y"></p>': "see this",
    '<aside class="quote">theirs</aside><p>mine <span class="math">x</span></p>': "mine",
    "before\n\n```py\ncode\n```\n\n    more\n\nafter `x` **bold**": "before after bold",
    "> theirs\nstill theirs\n\nmine": "mine",
    '[quote="ann"]theirs[/quote] mine': "mine",
    "[label](/path/page) and https://example.org/a_b?c=d, www.example.org": "label and",
    "@ann write to ann@example.org": "write to",
    r"if a < b and c > d then $$x = y$$ \alpha": "if a b and c d then",
    "It’s ＷＩＤＥ, cafe\u0301, İzmir, co\u00adop": "it's wide café izmir coop",  # noqa: RUF001
    "Привет, мир! हिन्दी भाषा": "привет мир हिन्दी भाषा",
    "東京のビール beer": "東京 の ビール beer",
    "我喜欢喝啤酒": "我 喜欢 喝 啤酒",
    "ฉันทำงานที่บ้าน": "ฉัน ทำงาน ที่ บ้าน",
    "<p>(post deleted by author)</p>": "",
    "[removed]": "",
    "[removed] the lid": "removed the lid",
    "": "",
    None: "",
}


@pytest.mark.parametrize(("text", "words"), CASES.items())
def test_only_the_authors_prose_is_kept(text, words):
    assert spelt(tokens.tokenize_batch(pl.Series([text], dtype=pl.String))) == [words]


def test_batches_do_not_matter(monkeypatch):
    monkeypatch.setattr(tokens, "TEXTS_AT_ONCE", 4)
    texts = pl.Series(list(CASES))
    assert spelt(tokenize(texts)) == list(CASES.values())
    assert texts.to_list() == list(CASES)


def test_no_texts_give_no_tokens():
    assert tokenize(pl.Series([], dtype=pl.String)).offsets.tolist() == [0]


@given(st.lists(st.text() | st.text("<>/`&#;[]() \npreblockquotecode"), min_size=1, max_size=4))
def test_any_text_gives_the_same_words_alone_as_among_others(texts):
    together = spelt(tokens.tokenize_batch(pl.Series(texts)))
    assert together == [spelt(tokens.tokenize_batch(pl.Series([text])))[0] for text in texts]


@pytest.mark.parametrize(("copies", "dropped"), [(4, False), (5, True)])
def test_a_long_passage_in_five_texts_is_boilerplate(copies, dropped):
    notice = "welcome to the site please take the tour and read the help pages"
    own = [f"a{n} b{n}" for n in range(copies)]
    texts = [f"a{n} {notice} b{n}" for n in range(copies)]
    others = ["thanks so much"] * 9 + [" ".join(["again"] * 40)]
    found = without_boilerplate(texts + others)
    assert found == (own if dropped else texts) + others
    assert without_boilerplate(texts) == texts


@pytest.mark.parametrize("seed", range(5))
def test_boilerplate_is_what_a_plain_count_of_passages_finds(seed, monkeypatch):
    monkeypatch.setattr(boilerplate, "_AT_ONCE", 37)
    monkeypatch.setattr(reading, "TEXTS_AT_ONCE", 7)
    monkeypatch.setattr(reading, "WORDS", 100)
    rng = np.random.default_rng(seed)
    pieces = [[f"w{n}" for n in rng.integers(50, size=rng.integers(16))] for _ in range(30)]
    texts = [list(chain(*map(pieces.__getitem__, rng.integers(30, size=n % 5)))) for n in range(60)]
    passages = [[tuple(text[at : at + 12]) for at in range(len(text) - 11)] for text in texts]
    seen = Counter(chain(*map(set, passages)))
    expected = []
    for text, own in zip(texts, passages, strict=True):
        gone = {at + n for at, passage in enumerate(own) if seen[passage] >= 5 for n in range(12)}
        expected.append(" ".join(word for at, word in enumerate(text) if at not in gone))
    given = [" ".join(text) for text in texts]
    assert without_boilerplate(given) == expected != given


def test_a_stem_is_spelt_as_its_commonest_form():
    assert modelled("The brewing of brews, brewing", "I don't test a brewer's x") == [
        "brewing brewing brewing",
        "test brewer's",
    ]


def test_the_language_picks_stop_words_and_stems():
    text = "Les chevaux et l'cheval qu'il chevaux bière"
    assert modelled(text, language="french") == ["chevaux chevaux chevaux bière"]
    assert modelled("the cats cat", language="none") == ["the cats cat"]


def test_the_papers_frequency_cuts():
    assert modelled("malt hops " * 60_000, "rare twice twice")[1] == "twice twice"
    assert modelled("malt " * 200, "malt hops") == ["", "hops"]


def test_an_emptied_vocabulary_is_explained():
    with pytest.raises(NoWordsError, match="No word is left of the 4 in these posts"):
        modelled("malt and the malt")


def test_languages_go_by_name_or_code():
    assert {language_name(name) for name in ("pt", "pt_BR", " Portuguese")} == {"portuguese"}
    with pytest.raises(InputError, match="Did you mean 'french'"):
        language_name("frensh")
