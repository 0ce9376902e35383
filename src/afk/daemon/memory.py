"""Keeps the daemon small, as it runs all day."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
lazy import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h

_LIBRARIES = ("aiohttp.web", "logging.handlers", "pydantic.plugin._loader")
# Importing these loads all their parts. aiohttp's client would load the system's certificates.
_BUNDLES = {"aiohttp", "attr"}
# What the libraries import for features that afk does not use, such as proxies and WebSockets.
UNUSED = {
    "aiohttp._cookie_helpers",
    "aiohttp.client_exceptions",
    "aiohttp.multipart",
    "aiohttp.web_fileresponse",
    "aiohttp.web_ws",
    "http.cookies",
    "idna",
    "importlib.metadata",
    "mimetypes",
    "netrc",
    "pickle",
    "urllib.request",
}


def return_large_blocks() -> None:
    """Left to itself, glibc keeps for good the 100 MiB that a few large mails have taken."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            mallopt(option, 2**20)


def _import_libraries() -> None:
    """With their unused parts made lazy, so that those still load if anything needs them."""
    import_module("asyncio")  # first, as the filter would make its own lazy imports eager
    sys.set_lazy_imports_filter(lambda importer, name, _: importer in _BUNDLES or name in UNUSED)
    sys.set_lazy_imports("all")
    for library in _LIBRARIES:
        import_module(library)
    sys.set_lazy_imports("normal")
    sys.set_lazy_imports_filter(None)


@contextmanager
def lean_imports() -> Iterator[None]:
    """For the daemon's own imports, once at its start."""
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # a plugin would also be shown the password
    gc.disable()
    _import_libraries()
    yield
    gc.collect()
    gc.freeze()  # or each full collection would pause the daemon for 30 ms, to look at modules
    gc.enable()
