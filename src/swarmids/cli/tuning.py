"""Settings of the whole process that make commands quicker, which a library must not touch."""

import ctypes
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def reuse_memory(saving: bool) -> None:
    """Each batch frees what the next one needs. Pages that go back to the system come back slowly.

    Call it before Polars is imported, which is when its allocator reads the settings.
    A run that is `saving` a state gives large blocks back, or each save's copies would stay.
    """
    # Threads share one pool, or each would keep a batch's worth for itself.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,oversize_threshold:0,dirty_decay_ms:5000")
    if sys.platform == "linux":
        with suppress(AttributeError):  # not every C library has it
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_ARENA_MAX, 1)
            mallopt(_M_MMAP_THRESHOLD, (1 if saving else 32) << 20)
            mallopt(_M_TRIM_THRESHOLD, (16 if saving else 128) << 20)


def freeze_imports() -> None:
    """What is imported by now lasts to the end, so the cycle collector need never search it."""
    gc.freeze()


def spare_numba_scipy() -> None:
    """Numba loads SciPy's BLAS only to see if `np.convolve` can use it, which no kernel calls."""
    _import_without("numba.np.arraymath", "scipy.linalg.cython_blas")


def spare_lightgbm_sklearn() -> None:
    """LightGBM loads scikit-learn and pandas for an interface that only users' own code calls."""
    with suppress(OSError):  # training says how to install OpenMP
        _import_without("lightgbm", "sklearn", "pandas")


def spare_sklearn_pandas() -> None:
    """scikit-learn loads pandas only to know a frame when it sees one, and is given none here."""
    _import_without("sklearn.ensemble", "pandas")


def _import_without(module: str, *optional: str) -> None:
    """Import a module as if its optional imports were not installed, unless one is loaded."""
    if sys.modules.keys().isdisjoint(optional):
        sys.modules.update(dict.fromkeys(optional))  # type: ignore[arg-type]
        try:
            import_module(module)
        finally:
            for name in optional:
                del sys.modules[name]
