"""The pages, put together."""

from flask import Flask, render_template
from flask.typing import ResponseReturnValue
from grpc import StatusCode
from prometheus_client.registry import Collector
from werkzeug.exceptions import HTTPException

from dateline.server.backend import Backend
from dateline.server.console import (
    article,
    articles,
    experiments,
    formats,
    overview,
    performance,
    promotions,
    readers,
    sources,
    topics,
)
from dateline.server.console.access import Door
from dateline.server.console.context import Console
from dateline.server.errors import ApiError


def build(backend: Backend, metrics: Collector, started: float) -> Flask:
    site = Flask(__name__)
    site.extensions["console"] = Console(backend, metrics, started)
    site.jinja_env.filters.update(formats.FILTERS)
    site.jinja_env.trim_blocks = site.jinja_env.lstrip_blocks = True
    Door(site, backend, started)
    for part in (
        overview,
        performance,
        articles,
        article,
        promotions,
        sources,
        readers,
        topics,
        experiments,
    ):
        site.register_blueprint(part.pages)
    site.register_error_handler(ApiError, _refused)
    site.register_error_handler(HTTPException, _failed)
    return site


def _refused(refusal: ApiError) -> ResponseReturnValue:
    status = 503 if refusal.retryable else 404 if refusal.code == StatusCode.NOT_FOUND else 400
    return render_template("problem.html", title="Not done", problem=refusal.message), status


def _failed(error: HTTPException) -> ResponseReturnValue:
    page = render_template("problem.html", title=error.name, problem=error.description)
    return page, error.code or 500
