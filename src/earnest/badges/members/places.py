"""Names of places as vectors: from a word2vec file, or from a small pretrained sentence model."""

import gzip
from collections.abc import Iterator, Sequence
from functools import partial
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from earnest.arrays import Floats
from earnest.errors import InputError
from earnest.execution import step

SENTENCE_MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_BATCH = 128
_WORD_BYTES = 10_000
_LONGEST = 32  # tokens; a location field can hold anything


def embed(places: Sequence[str], word_vectors: str | Path | None) -> Floats:
    """One unit vector per place, and a row of NaN for a place that the vectors do not know."""
    if word_vectors is None:
        vectors = _from_sentence_model(places)
    else:
        vectors = _from_word_vectors(places, Path(word_vectors).expanduser())
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, np.nan))


def _from_sentence_model(places: Sequence[str]) -> Floats:
    """The sum of each place's token vectors."""
    try:
        from huggingface_hub import hf_hub_download
        from onnxruntime import InferenceSession
        from tokenizers import Tokenizer, Truncation
    except ImportError as error:
        raise InputError(
            "Embedding places needs a model: install the `places` extra, name a word2vec file as "
            "word_vectors, or turn location off."
        ) from error
    try:
        fetch = partial(hf_hub_download, SENTENCE_MODEL, revision=REVISION)
        tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        model = InferenceSession(fetch("onnx/model.onnx"))
    except OSError as error:
        raise InputError(
            f"The sentence model {SENTENCE_MODEL} could not be downloaded. Check the connection "
            "and that HF_HOME can be written to, name a word2vec file as word_vectors, or turn "
            "location off."
        ) from error
    encodings = tokenizer.compile().encode_batch(
        list(places), padding=None, truncation=Truncation(_LONGEST)
    )
    tokens = [encoding.ids for encoding in encodings]
    sizes = np.array([len(ids) for ids in tokens])
    vectors = np.empty((len(places), model.get_outputs()[0].shape[-1]))
    with step("Embedding places", len(places)) as advance:
        for size in np.unique(sizes):  # names of one length need no padding
            alike = np.flatnonzero(sizes == size)
            for rows in np.array_split(alike, 1 + len(alike) // _BATCH):
                ids = np.array([tokens[row] for row in rows], np.int64)
                inputs = {
                    "input_ids": ids,
                    "attention_mask": np.ones_like(ids),
                    "token_type_ids": np.zeros_like(ids),
                }
                vectors[rows] = model.run(None, inputs)[0].sum(axis=1)
                advance(len(rows))
    return vectors


def _from_word_vectors(places: Sequence[str], path: Path) -> Floats:
    """A place's own vector (`New_York`) if there is one, else the sum of its words' vectors."""
    words = [place.split() for place in places]
    terms = {term for own in words for term in ("_".join(own), *own)}
    known, size = read_word_vectors(path, terms | {term.lower() for term in terms})

    def vector_of(term: str) -> Floats | None:
        return known.get(term, known.get(term.lower()))

    vectors = np.zeros((len(places), size))
    for row, own in enumerate(words):
        phrase = "_".join(own)
        found = map(vector_of, own if vector_of(phrase) is None else [phrase])
        vectors[row] = sum(vector for vector in found if vector is not None)
    return vectors


def read_word_vectors(path: Path, wanted: set[str]) -> tuple[dict[str, Floats], int]:
    """The `wanted` words of a word2vec file, and their dimension.

    The file is binary if it is named `.bin` or `.bin.gz`, and otherwise text.
    """
    packed = path.suffix.lower() == ".gz"
    binary = path.name.lower().removesuffix(".gz").endswith(".bin")
    spelling = {word.encode(): word for word in wanted}
    try:
        with gzip.open(path) if packed else path.open("rb") as file, step("PaceTests word vectors"):
            count, size = map(int, file.readline(100).decode("utf-8-sig").split())
            found = {}
            for word, numbers in _entries(file, count, size, binary):
                if word in spelling:
                    vector = np.frombuffer(numbers, "<f4") if binary else numbers.split()
                    found[spelling[word]] = np.array(vector, float).reshape(size)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except EOFError as error:
        raise InputError(f"{path} ends before its last word vector: it is cut off.") from error
    except ValueError as error:
        raise InputError(
            f"{path} is not a word2vec file. Its first line must give the number of words and "
            "their dimension, and a binary file's name must end in .bin or .bin.gz."
        ) from error
    return found, size


def _entries(
    file: BufferedIOBase, count: int, size: int, binary: bool
) -> Iterator[tuple[bytes, bytes]]:
    """Each word with the bytes of its vector."""
    for _ in range(count):
        if binary:
            # An entry is longer than its vector, so this reads the word and never past the vector.
            ahead = file.read(4 * size)
            while b" " not in ahead and (more := file.read(4 * size)):
                ahead += more
                if len(ahead) > 4 * size + _WORD_BYTES:
                    raise ValueError
            word, _space, numbers = ahead.partition(b" ")
            numbers += file.read(4 * size - len(numbers))
        else:
            word, _space, numbers = file.readline(_WORD_BYTES + 40 * size).partition(b" ")
        if len(numbers) < (4 * size if binary else 1):
            raise EOFError
        yield word.strip(), numbers
