"""Progress bars."""

import sys
from multiprocessing import parent_process
from typing import Literal

from tqdm import tqdm

Progress = bool | Literal["auto"]


def make_progress_bar(
    progress: Progress, total: int, unit: str, description: str | None = None
) -> tqdm:
    """Create a progress bar of `total` steps, which is disabled if `progress` is False.

    With `progress="auto"`, the bar appears after two seconds, and only in a terminal or notebook.
    It does not appear in a worker process, where the bars of nested searches would overlap.
    """
    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    # A notebook renders stderr in red, like an error. Without a console, the stream is None.
    stream = sys.stdout if in_notebook else sys.stderr
    is_interactive = in_notebook or (stream is not None and stream.isatty())
    is_interactive &= parent_process() is None
    return tqdm(
        file=stream,
        desc=description,
        total=total,
        unit=unit,
        leave=False,
        disable=stream is None or not (is_interactive if progress == "auto" else progress),
        delay=2 if progress == "auto" else 0,
    )
