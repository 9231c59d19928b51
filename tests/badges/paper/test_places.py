import gzip
import re
import sys

import numpy as np
import pytest

from earnest import InputError
from earnest.badges.members.places import embed

# The bytes of 2.5 and 8.625 include a space and a line feed.
VECTORS = {
    "a_word_longer_than_its_vector": [9, 9],
    "New_York": [2.5, 8.625],
    "Zürich": [0, 2],
    "san": [3, 0],
    "jose": [0, 4],
    "New": [-1, 0],
}


def word2vec(binary, separator=b"\n"):
    def numbers(vector):
        return np.array(vector, "<f4").tobytes() if binary else " ".join(map(str, vector)).encode()

    lines = [word.encode() + b" " + numbers(vector) + separator for word, vector in VECTORS.items()]
    return b"6 2\n" + b"".join(lines)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("words.txt", word2vec(False)),
        ("words.vec", b"\xef\xbb\xbf" + word2vec(False, b" \r\n")),
        ("words.bin", word2vec(True)),
        ("words.bin.gz", gzip.compress(word2vec(True, b""))),
    ],
    ids=["text", "from Windows", "binary", "packed"],
)
def test_a_place_is_its_phrase_or_its_words(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors = embed(["New York", "Zürich", "San Jose", "Atlantis"], tmp_path / name)
    expected = [np.array([2.5, 8.625]) / np.hypot(2.5, 8.625), [0, 1], [0.6, 0.8], [np.nan] * 2]
    np.testing.assert_allclose(vectors, expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("glove.txt", b"the 0.1 0.2\n", "is not a word2vec file"),
        ("binary.txt", word2vec(True), "must end in .bin"),
        ("cut.bin", word2vec(True)[:-6], "it is cut off"),
        ("plain.txt.gz", word2vec(False), "Cannot read"),
        ("absent.txt", None, "Cannot read"),
    ],
    ids=["no header", "misnamed", "cut off", "not gzip", "absent"],
)
def test_a_bad_file_is_explained(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        embed(["New York"], tmp_path / name)


def test_the_sentence_model_knows_some_geography():
    pytest.importorskip("onnxruntime")
    mumbai, delhi, munich, berlin = embed(["Mumbai", "New Delhi", "Munich", "Berlin"], None)
    assert mumbai @ delhi > max(mumbai @ munich, mumbai @ berlin)
    assert munich @ berlin > max(munich @ mumbai, munich @ delhi)


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match="install the `places` extra"):
        embed(["Oslo"], None)


def test_a_failed_download_is_explained(monkeypatch):
    def offline(*names, revision):
        assert re.fullmatch("[0-9a-f]{40}", revision)
        raise ConnectionError

    monkeypatch.setattr(pytest.importorskip("huggingface_hub"), "hf_hub_download", offline)
    with pytest.raises(InputError, match="could not be downloaded"):
        embed(["Oslo"], None)
