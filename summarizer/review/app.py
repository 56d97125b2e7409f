"""Puts the app together and serves it."""

import errno
import logging
import socket
from collections.abc import Callable
from pathlib import Path

from flask import Flask, render_template
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from summarizer.entry import STATUSES
from summarizer.errors import SummarizeError, UsageError
from summarizer.kb import KnowledgeBase
from summarizer.kb.history import Conflict, UnknownEntry
from summarizer.messages import counted
from summarizer.publish.prose import NOTE
from summarizer.publish.prose_html import as_html, is_web_address
from summarizer.review import (
    article_pages,
    context,
    entry_pages,
    highlights,
    list_pages,
    markup,
    security,
    undo_pages,
)
from summarizer.review.form import NOT_SAID, as_text
from summarizer.review.news import Sitting
from summarizer.review.view import FIELD_PREFIX

HOST = "127.0.0.1"
DEFAULT_PORT = 8765
LARGEST_FORM = 16 * 2**20
LARGEST_ADDRESS = 8 * 2**20  # A pasted log arrives in the address, which the list then shortens.
HTTP_STATUS: dict[type, int] = {UnknownEntry: 404, Conflict: 409, UsageError: 400}


def create_app(folder: Path) -> Flask:
    app = Flask(__name__)
    app.config.update(
        KB_FOLDER=folder.absolute(),
        SITTING=Sitting(),
        MAX_CONTENT_LENGTH=LARGEST_FORM,
        MAX_FORM_MEMORY_SIZE=LARGEST_FORM,
    )
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "undefined": StrictUndefined}
    app.jinja_env.globals.update(
        link=context.link,
        counted=counted,
        doubted_words=highlights.doubted_words,
        STATUSES=STATUSES,
        FIELD_PREFIX=FIELD_PREFIX,
        NOT_SAID=NOT_SAID,
    )
    app.jinja_env.tests.update(web_address=is_web_address)
    app.jinja_env.filters.update(
        markdown=markup.render,
        note_markdown=lambda text: as_html(text, NOTE),
        as_text=as_text,
        percent="{:.0%}".format,
        commas="{:,}".format,
        label=lambda name: name.replace("_", " ").capitalize(),
    )
    app.before_request(security.refuse_strangers)
    app.after_request(security.add_headers)
    app.teardown_appcontext(context.close_kb)
    for module in (list_pages, entry_pages, undo_pages, article_pages):
        app.register_blueprint(module.pages)
    app.register_error_handler(SummarizeError, _explain)
    app.register_error_handler(HTTPException, _explain)
    return app


def serve(folder: Path, port: int | None, ready: Callable[[str], None]) -> None:
    """Serves until interrupted. With no port named, a busy default gives way to a free one."""
    # Held open so that the log is not checkpointed and removed after every request.
    with KnowledgeBase.open(folder), _listen(port) as listener:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            create_app(folder), sockets=[listener], max_request_header_size=LARGEST_ADDRESS
        )
        try:
            ready(f"http://{HOST}:{listener.getsockname()[1]}/")
            server.run()
        finally:
            server.close()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise UsageError(
            f"Cannot listen on port {port}: {cause}. Choose another with --port."
        ) from error


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        return render_template("error.html", message=error.description), error.code or 500
    return render_template("error.html", message=str(error)), HTTP_STATUS.get(type(error), 503)
