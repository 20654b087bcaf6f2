"""Which keys may open each page. One that says nothing is for admin keys alone."""

from collections.abc import Callable
from typing import TypeVar

from flask import current_app, g

from dateline.server.roles import Role

View = TypeVar("View", bound=Callable[..., object])

EVERY_ROLE = tuple(Role)
_OPEN_TO: dict[object, tuple[Role, ...]] = {}


def open_to(*roles: Role) -> Callable[[View], View]:
    """Give the roles that `api/rules.py` gives the call that does the same."""

    def declare(view: View) -> View:
        _OPEN_TO[view] = roles
        return view

    return declare


def roles_for(endpoint: str) -> tuple[Role, ...]:
    return tuple({*_OPEN_TO.get(current_app.view_functions[endpoint], ()), Role.ADMIN})


def may(endpoint: str) -> bool:
    """Whether the key that signed in may use a view. Templates ask before they link to one."""
    return g.get("role") in roles_for(endpoint)
