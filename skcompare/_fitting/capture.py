"""Context managers that capture the warnings and keyboard interrupts of an estimator's code."""

import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.exceptions import UndefinedMetricWarning

from skcompare._inputs.data import Data

#: The category and the text of each warning by file name and line number. Unlike warning
#: instances, these can always be pickled.
type CapturedWarnings = dict[tuple[str, int], tuple[type[Warning], str]]

# scikit-learn's neural networks catch KeyboardInterrupt and emit this warning.
_INTERRUPT_WARNING = "Training interrupted by user"


@contextmanager
def capture_warnings(data: Data) -> Iterator[CapturedWarnings]:
    """Yield a dict that receives the block's warnings on exit, since a worker cannot show them.

    It keeps the last warning of each source line, and omits column-vector warnings and, if `data`
    has classes, UndefinedMetricWarning. Raise KeyboardInterrupt on exit if an estimator reported an
    interrupt as a warning.
    """
    captured: CapturedWarnings = {}
    with warnings.catch_warnings(record=True) as records:
        if data.target.n_classes:
            # Classes that are absent or never predicted have their own diagnostics.
            warnings.simplefilter("ignore", UndefinedMetricWarning)
        warnings.filterwarnings("ignore", "A column-vector y was passed")
        warnings.filterwarnings("always", _INTERRUPT_WARNING)
        yield captured
    for record in records:
        captured[record.filename, record.lineno] = record.category, str(record.message)
    if any(text.startswith(_INTERRUPT_WARNING) for _, text in captured.values()):
        raise KeyboardInterrupt


@contextmanager
def propagate_interrupts() -> Iterator[None]:
    """Raise KeyboardInterrupt on exit if an estimator caught it and returned partly trained.

    It has no effect outside the main thread, or if SIGINT has no Python handler.
    """
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupts = []

    def record_interrupt(signal_number: int, frame: Any) -> None:
        try:
            handler(signal_number, frame)
        except KeyboardInterrupt as interrupt:
            interrupts.append(interrupt)
            raise

    signal.signal(signal.SIGINT, record_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if interrupts:
            raise interrupts[0]
