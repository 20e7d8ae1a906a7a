"""The on-disk store of fit results behind `memory=`."""

import os
import pickle
import sys
from dataclasses import replace
from hashlib import sha256
from typing import Any

import cloudpickle
import numpy
import scipy
import sklearn
from sklearn.utils.validation import check_memory

from skcompare._fitting.config import Memory
from skcompare._fitting.evaluation import FitResult
from skcompare._fitting.fingerprint import compute_persistent_fingerprint

# Increment this with any change to `FitResult`, to the classes that it contains, or to the seeds or
# the samples that an estimator receives.
_FORMAT = 6
_CHECKSUM_SIZE = sha256().digest_size


class FitCache:
    """Fit results by key. Each worker writes its results at once, so that they survive a crash."""

    def __init__(self, memory: Memory) -> None:
        # A reused worker may have another working directory.
        if isinstance(memory, str | os.PathLike):
            memory = os.path.abspath(os.path.expanduser(memory))
        self._entries = check_memory(memory).cache(_get_entry, ignore=["content"], verbose=0)
        # In a directory without the function's source, joblib's first call is always a miss.
        self._entries("", None)

    def load(self, key: str) -> FitResult | None:
        """Return the result under `key`, or None if it is missing or corrupt."""
        if not self._entries.check_call_in_cache(key, None):
            return None
        # joblib detects only corruption that breaks its own pickle, and then returns None.
        content = self._entries(key, None)
        if not isinstance(content, bytes):
            return None
        checksum, pickled = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        return pickle.loads(pickled) if checksum == _compute_checksum(key, pickled) else None

    def store(self, key: str, result: FitResult) -> None:
        """Write `result` under `key`, and keep any responses stored there for other metrics."""
        previous = self.load(key)
        if previous and previous.prediction and result.prediction:
            responses = {**previous.prediction.responses, **result.prediction.responses}
            result = replace(result, prediction=replace(result.prediction, responses=responses))
        pickled = cloudpickle.dumps(result)
        self._entries.call(key, _compute_checksum(key, pickled) + pickled)


def compute_versioned_key(*objects: Any) -> str | None:
    """Hash `objects` with the cache format, the library versions and scikit-learn's config.

    Return None if `objects` have no persistent fingerprint.
    """
    versions = [library.__version__ for library in (numpy, scipy, sklearn)]
    return compute_persistent_fingerprint(
        sys.version, versions, _FORMAT, sklearn.get_config(), objects
    )


def _get_entry(key: str, content: bytes | None) -> bytes | None:
    """Return `content`. Memoized on `key` alone, this function is a key-value store."""
    return content


def _compute_checksum(key: str, pickled: bytes) -> bytes:
    """Return a digest that detects a change to `pickled`, or its move to another `key`."""
    return sha256(key.encode() + pickled).digest()
