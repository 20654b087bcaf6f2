"""Installations: every module loads, and kernels need neither a whole cache nor any."""

import importlib
import os
import pkgutil
import shutil
from pathlib import Path

import numba
import pytest
from numba.core.caching import UserProvidedCacheLocator

import dateline.model
import dateline.server
from dateline.model.compiled import kernel
from tests.server.processes import dateline as run_command
from tests.support import articles

MODEL = Path(dateline.model.__file__).parent


def test_every_module_loads():
    for found in pkgutil.walk_packages(dateline.server.__path__, "dateline.server."):
        if "postgres" not in found.name:  # it needs an extra
            importlib.import_module(found.name)


def test_a_damaged_kernel_is_compiled_again(tmp_path, monkeypatch):
    def compilations():
        fresh = kernel(lambda n: 3 * n)
        assert fresh(2) == 6
        return sum(fresh.stats.cache_misses.values())

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert (compilations(), compilations()) == (1, 0)
    for damage in (
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
    ):
        for file in tmp_path.glob("*/*"):
            file.write_bytes(damage(file.read_bytes()))
        assert (compilations(), compilations()) == (1, 0)


@pytest.fixture
def read_only(tmp_path):
    """The variables for a copy of the model with nowhere to write, not even for root."""
    copy = tmp_path / "site" / "dateline" / "model"
    shutil.copytree(MODEL, copy, ignore=shutil.ignore_patterns("__pycache__", "data"))
    (copy / "content/places/data").symlink_to(MODEL / "content/places/data")
    for package in list(copy.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    return nowhere | {"PYTHONPATH": str(tmp_path / "site")}


def test_a_read_only_install_with_no_home_works(shared_server, read_only, start_server, tmp_path):
    # The kernels of the shared server, in the place where this one keeps its own, save a minute.
    kernels = tmp_path / "data" / "cache" / "kernels"
    for package in MODEL.rglob("__init__.py"):
        copy = tmp_path / "site/dateline/model" / package.relative_to(MODEL)
        if (compiled := package.with_name("__pycache__")).exists():
            name = UserProvidedCacheLocator.get_suitable_cache_subpath(copy)
            shutil.copytree(compiled, kernels / name)
    for file in kernels.glob("*/hashing.mix*.kernel"):
        file.write_bytes(b"")

    server = start_server(env=read_only)
    server.publish(articles(each=1))
    assert server.feed()
    assert any(file.stat().st_size for file in kernels.glob("*/hashing.mix*.kernel"))

    def run(*arguments):
        done = run_command(*arguments, "--data", server.data, **read_only)
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "articles.jsonl").write_text(run("export", "articles").replace("sports-", "new-"))
    run("import", "articles", tmp_path / "articles.jsonl")
    assert "new-0" in server.feed(run("keys", "rotate").strip())
