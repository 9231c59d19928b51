"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="Folder to write.")]
Seed = Annotated[int, Option(min=0, help="Seed of every random choice.")]
Workers = Annotated[int | None, Option(min=1, help="Threads to use.", show_default="all cores")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler instead of threads.")
]
