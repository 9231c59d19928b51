"""A real Dask scheduler on loopback, with workers in processes of their own."""

import os
import signal
import socket
import sys
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earnest
from earnest import InputError
from earnest.community.store import save
from earnest.effort import corpus
from earnest.execution import cluster as module
from earnest.execution import executor, shown_on
from earnest.simulate import simulate_community
from earnest.simulate.text import simulate_posts
from tests.effort.miniature import miniature

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


def loopback(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def community():
    return earnest.Community(posts=simulate_posts(20, 400, seed=0).drop("subject", "novelty"))


@pytest.fixture(scope="module")
def local(community):
    return earnest.contribution_effort(community, sweeps=12, workers=1)


@pytest.fixture(scope="module")
def client(local):  # after the local run, so that the workers find the code compiled
    # On a busy machine the scheduler would move shards to even out the load, which is its choice.
    with (
        dask.config.set({"distributed.scheduler.work-stealing": False}),
        loopback(2) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def assert_same(found, expected):
    for table in ("posts", "topics", "topic_effort"):
        assert_frame_equal(getattr(found, table), getattr(expected, table), check_exact=True)


def test_map_runs_in_other_processes_and_leaves_items_as_they_are(client):
    items = [(len, "not a task"), ["a", ("b",)], {"key": 1}]
    with executor(cluster=client) as pool:
        found = list(pool.map(lambda item: (os.getpid(), item), items))
    assert [item for _, item in found] == items
    assert os.getpid() not in {process for process, _ in found}


def test_a_workers_input_error_reaches_the_caller(client):
    def refuse(_item):
        raise InputError("bad row")

    with executor(cluster=client) as pool, pytest.raises(InputError, match="bad row"):
        list(pool.map(refuse, [1]))


@pytest.mark.parametrize("stored", [False, True])
def test_badges_on_a_cluster_give_the_local_result(client, stored, tmp_path):
    site = simulate_community(users=400, threshold=10, share=0.5, second_threshold=40).community
    if stored:
        save(site, tmp_path / "store")
        site = earnest.load(tmp_path / "store")
    here, there = earnest.all_badges(site), earnest.all_badges(site, cluster=client)
    assert [result.tested > 20 for result in there] == [True, True]
    for expected, found in zip(here, there, strict=True):
        assert_frame_equal(found.summary(), expected.summary())
        assert_frame_equal(found.members, expected.members)


def test_communities_are_read_and_analysed_on_the_workers(client, tmp_path, monkeypatch):
    for seed in range(2):
        simulate_community(holders=25, threshold=10, seed=seed).write(tmp_path / f"site-{seed}")
    monkeypatch.chdir(tmp_path)
    sites = earnest.load(["site-0", "site-1"])
    local = earnest.all_badges(sites)
    monkeypatch.setattr("earnest.studies.pooling.load", None)
    remote = earnest.analyse(sites, cluster=client, draws=20, restarts=1)
    assert_frame_equal(remote.effects, local.effects)
    assert remote.communities["site-1"]["Badge"].holders == 25


def test_a_cluster_gives_the_local_result_and_only_topics_travel(client, community, local):
    address = client.scheduler.address
    client.run(lambda dask_worker: dask_worker.transfer_incoming_log.clear())
    assert_same(earnest.contribution_effort(community, sweeps=12, cluster=address), local)
    logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
    moved = {key.split("-")[0] for log in logs.values() for entry in log for key in entry["keys"]}
    assert moved == {"message"}


@pytest.mark.parametrize("shared_disk", [True, False])
def test_workers_read_their_own_volumes_if_they_can(client, community, monkeypatch, shared_disk):
    sent, submit = [], module.Cluster.submit

    def noting(self, name, function, sealed, **place):
        assert name == "map"  # nothing is kept for later
        sent.append((getattr(sealed.value[0], "args", [None])[0], type(sealed.value[1])))
        return submit(self, name, function, sealed, **place)

    monkeypatch.setattr(module.Cluster, "submit", noting)
    if not shared_disk:
        monkeypatch.setattr(module.Cluster, "sees", lambda *_: False)
    with miniature(rows=150, words=5_000):
        expected = earnest.contribution_effort(community, workers=1)
        assert_same(earnest.contribution_effort(community, cluster=client), expected)
    volumes = {kind for work, kind in sent if getattr(work, "func", None) is corpus._of_volume}
    assert volumes == {pl.LazyFrame if shared_disk else pl.DataFrame}


def test_a_folder_that_the_workers_lack_is_not_seen(client, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path)
    with executor(cluster=client) as pool:
        assert pool.sees(tmp_path / "here")
        assert not pool.sees(Path("here"))


def test_a_worker_killed_among_the_volumes_loses_nothing(client, community):
    processes, done = client.run(os.getpid), []

    @contextmanager
    def killing(label, _total):
        def advance(_amount):
            if label == "Scoring the other authors" and not done:
                done.append(os.kill(processes[max(processes)], signal.SIGKILL))

        yield advance

    with miniature(rows=150, words=2_000):
        with shown_on(killing):
            found = earnest.contribution_effort(community, cluster=client)
        assert_same(found, earnest.contribution_effort(community))
    assert done
    client.wait_for_workers(2)


def test_a_killed_worker_costs_time_and_not_correctness(client, community, local, tmp_path):
    processes, sweeps = client.run(os.getpid), []

    @contextmanager
    def killing(label, _total):
        def advance(amount):
            sweeps.append(amount if label.startswith("Sampling") else 0)
            if sum(sweeps) == 8:
                os.kill(processes[min(processes)], signal.SIGKILL)

        yield advance

    with shown_on(killing):
        found = earnest.contribution_effort(
            community, sweeps=12, cluster=client, checkpoint=tmp_path / "run"
        )
    assert_same(found, local)
    assert min(processes) not in client.nthreads()
    resumed = earnest.contribution_effort(
        community, sweeps=12, cluster=client, checkpoint=tmp_path / "run"
    )
    assert_same(resumed, local)


def test_workers_of_another_release_are_refused(client, monkeypatch):
    monkeypatch.setattr(module, "__version__", "99")
    with pytest.raises(InputError, match="Install the same release"), executor(cluster=client):
        pass


def test_a_scheduler_without_workers_is_explained(monkeypatch):
    monkeypatch.setattr(module, "_PATIENCE", 0.1)
    with (
        loopback(0) as idle,
        pytest.raises(InputError, match="has no workers"),
        executor(cluster=idle.scheduler_address),
    ):
        pass


def test_an_address_without_a_scheduler_is_explained():
    with socket.socket() as own, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        own.bind(("127.0.0.1", 0))  # reserved here, and not listening
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        with (
            pytest.raises(InputError, match="No Dask scheduler answers"),
            executor(cluster=address),
        ):
            pass


def test_missing_dask_is_explained(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="`cluster` extra"), executor(cluster=client):
        pass
