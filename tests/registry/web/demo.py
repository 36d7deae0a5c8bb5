"""The demo in one process. `serve --demo` has its own test; its workers would only cost time."""

import threading
import time

from django.conf import settings
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application

from notifications.jobs import notify
from registry.home import Home
from registry.operations.demo import fill_demo
from tests.live import ROOT, LiveRegistry


class Demo(LiveRegistry):
    def __init__(self):
        super().__init__(PYTHONPATH=str(ROOT))
        home = Home(self.home)
        home.create()
        home.demo_marker.touch()

    def _command(self, arguments):
        return super()._command(["shell", "-c", "from tests.registry.web.demo import run; run()"])


def run():
    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    settings.REGISTRY_URL = f"http://127.0.0.1:{server.server_port}"
    print(f"Sign in with this token: {fill_demo()}")
    server.set_app(get_wsgi_application())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"It is running at {settings.REGISTRY_URL}/", flush=True)
    while True:
        notify(scheduled=True)
        time.sleep(2)
