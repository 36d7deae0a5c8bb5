"""Run `dream` in this process, against the real server behind a proxy that can misbehave."""

import io
import json
from dataclasses import dataclass

from django.db import connection

from dream_client.cli import main
from tests.standins.server import StandIn
from timestamps.signing import sign_waiting


class Proxy(StandIn):
    """Also stands in for the schedule: it has a checkpoint signed after each run."""

    def __init__(self, upstream):
        super().__init__()
        self.checkpoints = True
        self._upstream = upstream

    def answer(self, request):
        names = ("Authorization", "Content-Type", "Idempotency-Key")
        reply = self._upstream.request(
            request.method,
            request.path,
            params=request.query,
            content=request.body,
            headers={"Connection": "close"}
            | {name: request.headers[name] for name in names if name in request.headers},
        )
        if self.checkpoints and request.path == "/api/v1/runs" and reply.status_code == 201:
            sign_waiting()
            connection.close()
        wait = reply.headers.get("Retry-After")
        return reply.status_code, reply.content, {"Retry-After": wait} if wait else {}

    def on(self, ending, misbehave):
        """Let `misbehave(request)` answer for the paths that end so."""
        self.override = lambda request: request.path.endswith(ending) and misbehave(request)

    def rewrite(self, ending, change):
        """Let `change` edit the JSON of the real answers."""

        def edited(request):
            status, body, headers = self.answer(request)
            change(fields := json.loads(body))
            return status, json.dumps(fields), headers

        self.on(ending, edited)

    @property
    def posts(self):
        return [request for request in self.requests if request.method == "POST"]

    @property
    def runs(self):
        return [json.loads(post.body) for post in self.posts if post.path == "/api/v1/runs"]

    @property
    def all_sent(self):
        return "".join(
            f"{each.path} {each.query} {each.headers} {each.body.decode()}"
            for each in self.requests
        )


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Dream:
    def __init__(self, folder, capsys, monkeypatch):
        self.folder, self.home = folder, folder / "dream-home"
        self._capsys, self._monkeypatch = capsys, monkeypatch
        self.set(DREAM_HOME=self.home, DAYDREAMD_HOME=folder / "daydreamd")

    def set(self, **environment):
        for name, value in environment.items():
            self._monkeypatch.setenv(name, str(value))

    def __call__(self, *arguments, typed="", terminal=False):
        keyboard = io.StringIO(typed)
        keyboard.isatty = lambda: terminal
        self._monkeypatch.setattr("sys.stdin", keyboard)
        self._capsys.readouterr()
        code = main([*map(str, arguments)])
        return Outcome(code, *self._capsys.readouterr())

    def file(self, *dreams, name="night.json", **run):
        """A night in the plain form. A text stands for a dream with that connection."""
        rows = [{"connection": each} if isinstance(each, str) else each for each in dreams]
        path = self.folder / name
        path.write_text(json.dumps({"dreams": rows, **run}))
        return path

    def push(self, path, *options):
        """Returns the ids of the dreams that were registered."""
        done = self("push", path, "--yes", "--json", *options)
        assert done.code == 0, done.err
        return [dream["id"] for dream in done.json["dreams"]]

    def receipt(self, dream_id):
        [path] = self.home.rglob(f"{dream_id}.receipt.json")
        return path
