from contextlib import closing

import pytest

from dateline.server.actions import keys
from dateline.server.backend import Backend
from dateline.server.errors import ApiError
from dateline.server.settings import Settings

FIRST, SECOND = "first-key-0123456789", "second-key-0123456789"


def start_with(backend, key):
    with closing(Backend(Settings(data=backend.settings.data, admin_key=key))) as another:
        return keys.ensure_admin_key(another)


def test_a_generated_key_is_kept_until_one_is_given(backend):
    assert not keys.is_admin_key(backend, "")
    generated = start_with(backend, "")
    assert start_with(backend, "") == generated
    assert keys.is_admin_key(backend, generated)
    assert start_with(backend, FIRST + "\n") == FIRST
    assert keys.is_admin_key(backend, FIRST)
    assert not keys.is_admin_key(backend, generated)
    assert not keys.key_file(backend.settings).exists()


def test_a_server_that_lacks_the_key_leaves_it_in_force(backend):
    start_with(backend, FIRST)
    assert start_with(backend, "") is None
    assert keys.is_admin_key(backend, FIRST)


def test_a_restart_cannot_undo_a_rotation(backend):
    start_with(backend, FIRST)
    keys.rotate_admin_key(backend)
    keys.rotate_admin_key(backend)
    with pytest.raises(ApiError, match="rotated"):
        start_with(backend, FIRST)
    assert start_with(backend, SECOND) == SECOND


@pytest.mark.parametrize("key", ["hunter2", "spaces would not travel", "clé-" * 8])
def test_an_unfit_key_is_refused_without_being_quoted(backend, key):
    with pytest.raises(ApiError, match="DATELINE_ADMIN_KEY") as caught:
        start_with(backend, key)
    assert key not in caught.value.message
