"""What a dump larger than memory goes through, shrunk to a few megabytes."""

import gc
import tempfile

import polars as pl
import pytest

import earnest
from benchmarks import dumps
from earnest.community import store
from earnest.sources import import_source, temporary
from earnest.sources.stackexchange import archives, chunks, framing, spill, tags, tracing
from tests.sources.stackexchange.example import assert_same


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    return dumps.write_folder(tmp_path_factory.mktemp("synthetic"), 3)


@pytest.fixture(scope="module", autouse=True)
def _small_tags():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tags, "FEWEST_QUESTIONS", 5)
        yield


@pytest.fixture(scope="module")
def in_one_piece(dump):
    return earnest.load(dump)


@pytest.fixture
def _small_pieces(monkeypatch):
    monkeypatch.setattr(chunks, "SCAN_FROM_BYTES", 0)
    monkeypatch.setattr(chunks, "CSV_ROWS", 500)
    for module in (chunks, archives):
        monkeypatch.setattr(module, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(framing, "CHUNK_BYTES", 200_000)
    monkeypatch.setattr(spill, "RUN_ROWS", 100)
    monkeypatch.setattr(tracing, "SHARD_ROWS", 300)
    monkeypatch.setattr(store, "_WAITING_ACTIONS", 500)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_as_many_rows_are_read_as_lxml_finds(dump, in_one_piece):
    assert sum(count.read for count in in_one_piece.provenance.rows.values()) == dumps.lxml_loop(
        dump
    )


@pytest.mark.usefixtures("_small_pieces")
@pytest.mark.parametrize("form", ["xml", "csv", "7z"])
def test_chunks_and_shards_change_nothing(tmp_path, in_one_piece, form):
    if form == "7z":
        source = dumps.write_archive(tmp_path / "site.7z", 3, codec="lzma2")
    else:
        source = dumps.write_folder(tmp_path / "site", 3, form=form)
    community = import_source(source, tmp_path / "store")
    assert len(list((tmp_path / "store" / "posts").iterdir())) > 1
    assert_same(community, in_one_piece)
    assert {"answer:tag-step", "reputation"} <= set(community.names("actions", "action"))
    assert community.provenance.rows == in_one_piece.provenance.rows


@pytest.mark.usefixtures("_small_pieces")
def test_the_store_is_the_same_on_any_workers(dump, tmp_path):
    distributed = pytest.importorskip("distributed")
    import_source(dump, tmp_path / "one", workers=1)
    import_source(dump, tmp_path / "four", workers=4)
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster:
        import_source(dump, tmp_path / "dask", cluster=cluster.scheduler_address)
    assert contents(tmp_path / "one") == contents(tmp_path / "four") == contents(tmp_path / "dask")


def test_a_loaded_dump_leaves_nothing_behind(dump, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "earnest-scratch-killed" / "data").mkdir(parents=True)
    assert earnest.load(dump).has("posts")
    assert list(tmp_path.iterdir()) == []


def test_a_frame_outlives_its_large_community(dump, in_one_piece, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(temporary, "IN_MEMORY_BYTES", 0)
    rows = earnest.load(dump).actions.select(pl.len())
    gc.collect()
    earnest.load(dump)  # which clears only the stores of dead runs
    assert "parquet" in rows.explain().lower()
    assert rows.collect().item() == in_one_piece.actions.collect().height
