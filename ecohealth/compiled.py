"""How kernels are compiled: without the GIL, and cached between processes.

numba's own cache stops a run when its disk is full or a cache file is damaged, and it does not
notice a change in a function that a kernel calls. `tests/raster/test_compiled.py` tests both.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from tempfile import TemporaryFile
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

from ecohealth import __version__

Function = TypeVar("Function", bound=Callable[..., Any])

PACKAGE = Path(__file__).parent
_CACHE_FAULTS = (OSError, EOFError, UnpicklingError)


class _OptionalCache(FunctionCache):
    """If the disk is full or a cache file cannot be read, the kernel is compiled again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(*_CACHE_FAULTS):
            return super().load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(*_CACHE_FAULTS):
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile a function on its first call."""
    config: Any = numba.config
    chosen = config.CACHE_DIR
    folder = _cache_folder(function.__module__.split(".")[1], chosen)
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy")
    if folder and not config.DISABLE_JIT:
        config.CACHE_DIR = str(folder)
        try:
            compiled._cache = _OptionalCache(function)  # numba has no public way to choose one.
        finally:
            config.CACHE_DIR = chosen
    return compiled


def inner(function: Function) -> Function:
    """Compile a step of a kernel. numba counts no references in it, so it must return no array."""
    compiled_callers_only = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, error_model="numpy", _nrt=False, **compiled_callers_only)  # type: ignore[call-overload]


@cache
def _cache_folder(subpackage: str, chosen: str) -> Path | None:
    """Return the first writable folder. Without one, kernels are compiled in every process."""
    name = _fingerprint(PACKAGE / subpackage)
    users = Path(chosen or user_cache_path("ecohealth") / __version__)
    # If the user has no home folder, the path is relative and starts with ~. It is not used.
    roots = [users] if chosen or users.is_absolute() else []
    for root in *roots, PACKAGE / "__pycache__":
        with suppress(OSError):
            (root / name).mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=root / name).close()
            return root / name
    return None


def _fingerprint(folder: Path) -> str:
    """Hash all files that hold compiled code. numba itself checks only the kernel's own file."""
    sources = (file.read_bytes() for file in sorted(folder.rglob("*.py")))
    compiled = b"".join(source for source in sources if __name__.encode() in source)
    return hashlib.sha256(compiled).hexdigest()[:8]
