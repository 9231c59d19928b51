"""Imports a synthetic Discourse backup, beside the time that `tar` and `gunzip` take to unpack it.

    python -m benchmarks.backups [MEGABYTES] [--uploads MEGABYTES] [--keep FILE]

The size is that of the SQL. Half of it is posts, a quarter is likes, visits and the other tables
that are read, and a quarter is stepped over. A real forum has more to step over, which is quicker.
It needs free disk of twice the size.
"""

import argparse
import gzip
import io
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.timing import EARNEST, apart, command, show

_BYTES_PER_POST = 2_400  # with the post's share of every other table
_BLOCK = 50_000
_FIRST_US, _SPAN_US = 1_450_000_000 * 10**6, 250_000_000 * 10**6
_MARKUP = ["</p>\\n<p>", "<code>a\\\\b</code>", '<a class="mention" href="/u/ada">@ada</a>', "é"]

Columns = dict[str, object]


class _Forum:
    def __init__(self, posts: int) -> None:
        self.posts, self.users, self.topics = posts, posts // 20 + 1, posts // 8 + 1
        self.random = random = np.random.default_rng(0)
        letters = np.array(list("etaoinshrdlcumwfgypb"))
        words = ["".join(random.choice(letters, random.integers(2, 9))) for _ in range(20_000)]
        words[30:30] = _MARKUP
        drawn = pl.Series(words).gather(random.zipf(1.15, 3_000_000) % len(words))
        self.prose = drawn.str.join(" ").item().encode()

    def tables(self) -> Iterator[tuple[str, int, Callable[[np.ndarray, pl.Series], Columns]]]:
        """In a dump's order: each table's name, its rows, and the columns of some of them."""
        posts, some = self.posts, self.random.integers
        yield (
            "badges",
            3,
            lambda n, _: {"id": n + 35, "name": ["Appreciated", "Respected", "Thank You"]},
        )
        yield (
            "categories",
            20,
            lambda n, _: {"id": n, "read_restricted": n > 18, "allow_badges": True},
        )
        yield (
            "post_actions",
            2 * posts,
            lambda n, at: {
                "id": n,
                "post_id": np.maximum(1, n // 2 - some(0, 2_000, len(n))),
                "user_id": self.members(n),
                "post_action_type_id": 2,
                "deleted_at": None,
                "created_at": at,
                "updated_at": at,
                **_filler(10),
            },
        )
        yield (
            "post_revisions",
            posts // 5,
            lambda n, at: {
                "user_id": self.members(n),
                "post_id": 5 * n,
                "modifications": self.texts(n),
                "created_at": at,
                "hidden": False,
            },
        )
        yield "post_search_data", posts, lambda n, _: {"post_id": n, "raw_data": self.texts(n)}
        yield (
            "post_stats",
            posts,
            lambda n, at: {
                "post_id": n,
                "composer_open_duration_msecs": some(0, 10**6, len(n)),
                "created_at": at,
            },
        )
        yield (
            "post_timings",
            6 * posts,
            lambda n, _: {"topic_id": n // 48, "user_id": self.members(n)},
        )
        yield (
            "posts",
            posts,
            lambda n, at: {
                "id": n,
                "user_id": self.members(n),
                "topic_id": (n - 1) // 8 + 1,
                "post_number": (n - 1) % 8 + 1,
                "raw": (text := self.texts(n)),
                "cooked": "<p>" + text + "</p>",
                "created_at": at,
                "updated_at": at,
                "deleted_at": None,
                "like_count": self.random.poisson(2, len(n)),
                "post_type": 1,
                **dict.fromkeys(("hidden", "user_deleted", "wiki"), False),
                **_filler(35),
            },
        )
        yield (
            "topics",
            self.topics,
            lambda n, at: {
                "id": n,
                "created_at": at,
                "user_id": self.members(n),
                "category_id": some(1, 21, len(n)),
                "archetype": np.where(n % 10, "regular", "private_message"),
                **_filler(40),
            },
        )
        yield (
            "user_badges",
            posts // 4,
            lambda n, at: {
                "badge_id": 36 + n % 3,
                "user_id": self.members(n),
                "granted_at": at,
            },
        )
        yield (
            "user_visits",
            3 * posts,
            lambda n, at: {
                "id": n,
                "user_id": self.members(n),
                "visited_at": at.str.head(10),
                "posts_read": some(0, 50, len(n)),
                "mobile": False,
                "time_read": some(0, 2_000, len(n)),
            },
        )
        yield "users", self.users, lambda n, at: {"id": n, "created_at": at, **_filler(30)}

    def members(self, rows: np.ndarray) -> np.ndarray:
        return 1 + (self.users * self.random.random(len(rows)) ** 4).astype(int)

    def texts(self, rows: np.ndarray) -> pl.Series:
        starts = self.random.integers(0, len(self.prose) - 5_000, len(rows))
        ends = starts + self.random.exponential(500, len(rows)).astype(int)
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return pl.Series(
            [self.prose[start:end].decode(errors="ignore").strip("\\") for start, end in spans]
        )

    def sql(self) -> Iterator[bytes]:
        yield b"--\n-- PostgreSQL database dump\n--\n"
        for table, height, columns in self.tables():
            for start in range(1, height + 1, _BLOCK):
                numbers = np.arange(start, min(start + _BLOCK, height + 1))
                moments = _FIRST_US + (numbers + self.random.random(len(numbers))) * (
                    _SPAN_US / height
                )
                times = pl.Series(moments.astype(int)).cast(pl.Datetime("us")).cast(pl.String)
                rows = pl.DataFrame(columns(numbers, times))
                rows = rows.with_columns(pl.selectors.boolean().cast(pl.String).str.head(1))
                if start == 1:
                    names = ", ".join(rows.columns)
                    yield f"\nCOPY public.{table} ({names}) FROM stdin;\n".encode()
                lines = io.BytesIO()
                rows.write_csv(
                    lines,
                    include_header=False,
                    separator="\t",
                    null_value="\\N",
                    quote_style="never",
                )
                yield lines.getvalue()
            yield b"\\.\n"
        yield b"\n--\n-- PostgreSQL database dump complete\n--\n"


def _filler(count: int) -> Columns:
    return {f"unread_{number}": None if number % 2 else 0 for number in range(count)}


def write_backup(file: Path, megabytes: float, uploads: float) -> None:
    """Compressed at Discourse's own levels."""
    forum = _Forum(int(megabytes * 1e6 / _BYTES_PER_POST))
    with (
        TemporaryDirectory(dir=file.parent) as scratch,
        tarfile.open(file, "w:gz", compresslevel=5) as tar,
    ):
        with gzip.open(dump := Path(scratch, "dump.sql.gz"), "wb", 4) as sql:
            sql.writelines(forum.sql())
        tar.add(dump, dump.name)
        for number in range(int(uploads)):
            member = tarfile.TarInfo(f"uploads/default/original/{number}.jpg")
            member.size = 10**6
            tar.addfile(member, io.BytesIO(forum.random.bytes(member.size)))


def measure(backup: Path, folder: Path) -> dict[str, float]:
    dump = folder / "dump.sql"
    unpacking = command("tar", "-xzf", backup, "-C", folder).seconds
    unpacking += command("gunzip", f"{dump}.gz").seconds
    size = dump.stat().st_size
    dump.unlink()
    cost = command(EARNEST, "import", backup, "-o", folder / "store")
    return {
        "archive, MB": round(backup.stat().st_size / 1e6),
        "SQL, MB": round(size / 1e6),
        "unpacking, s": unpacking,
        "import, s": cost.seconds,
        "ratio": cost.seconds / unpacking,
        "peak memory, MB": round(cost.megabytes),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.backups", description=__doc__)
    parser.add_argument("megabytes", type=float, nargs="?", default=5_000)
    parser.add_argument("--uploads", type=float, default=0, metavar="MEGABYTES")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="the backup, if made already")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        backup = given.keep or Path(folder, "forum.tar.gz")
        if not backup.exists():
            apart(write_backup, backup, given.megabytes, given.uploads)
        show("A Discourse backup", [measure(backup, Path(folder))])


if __name__ == "__main__":
    main()
