"""`pgsum serve`."""

import argparse
import ipaddress
import os
import socket
import sys
import threading
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..text.errors import InputError, require_extra, warn
from .flags import add_command, add_device_flags, add_model_flag, add_search_flags, search_choices
from .startup import slow_imports

_GRACE_SECONDS = 10  # for open requests, once the server is told to stop


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on {host}, port {port} ({error}); change --host or --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this
    return listener


def _is_at_a_desktop() -> bool:
    """Elsewhere, a text browser would take over the terminal."""
    has_screen = sys.platform == "darwin" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    return bool(has_screen) and sys.stdout.isatty()


def serve(args: argparse.Namespace) -> None:
    """Serve a page and an HTTP API that summarize, and show where each word came from.

    The search flags replace the model's defaults.
    """
    with require_extra("serve"):
        import fastapi  # noqa: F401
        import uvicorn

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: Any) -> None:
            if self.should_exit:  # there is nothing to save
                os._exit(128 + sig)
            if self.server_state.tasks:
                warn("finishing the open requests; press Ctrl-C again to quit now")
            super().handle_exit(sig, frame)

    with _listen(args.host, args.port) as listener:  # before the slow loading of a model
        # OpenMP keeps helpers for each thread that has used torch. With this thread's beside
        # those of the one that searches, it would put them to sleep after every operation.
        with slow_imports(), ThreadPoolExecutor(1) as loader:
            from ..summarizer import Summarizer
            from ..web.app import create_app

            loading = loader.submit(Summarizer.load, args.model, args.precision, args.device)
        pipeline = loading.result().pipeline
        pipeline.options = pipeline.options.with_choices(**search_choices(args)).as_defaults()
        address, port = listener.getsockname()[:2]
        hosts = {"localhost", "127.0.0.1", "::1", address, args.host, *args.allow_host}
        local = ipaddress.ip_address(address).is_loopback
        if not local:
            warn("anyone who can reach this machine can use the model; there is no password")
        folder = Path(args.model).resolve()
        name = folder.parent.name if folder.name == "model" else folder.name  # as in WORK/model
        app = create_app(pipeline, name, hosts if local or args.allow_host else None)
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        print(f"serving {url}", flush=True)
        if args.open or (args.open is None and local and _is_at_a_desktop()):
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        # An access log would hold any text that was put in a URL by mistake.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        Server(config).run([listener])


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "serve", serve)
    add = parser.add_argument
    add_model_flag(parser)
    add("--host", default="127.0.0.1", help="the address to listen on (127.0.0.1)")
    add("--port", type=int, default=8000, metavar="N", help="0 takes any free one (8000)")
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="also answer under this name, as behind a proxy; may be repeated",
    )
    add(
        "--open",
        action=argparse.BooleanOptionalAction,
        help="open the page in a browser (default: from a terminal on a desktop)",
    )
    add_device_flags(parser)
    add_search_flags(parser)
