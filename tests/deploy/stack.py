"""Compose's services as plain processes on loopback, each with what its container would have."""

import os
import secrets
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psycopg
from django.conf import settings

from registry.services.identity import as_service_user, make_service_folder
from registry.services.programs import ensure_programs
from tests.deploy.files import COMMANDS, DEPLOY, EXAMPLE, SERVICES
from tests.live import eventually

# Caddy signs with its own authority, and touches neither the trust store nor another interface.
_CADDY_OPTIONS = "local_certs\nskip_install_trust\ndefault_bind 127.0.0.1\nhttp_port {port}"


def free_ports(*names):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
        return {name: one.getsockname()[1] for name, one in zip(names, listeners, strict=True)}


class Stack:
    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        self.programs = ensure_programs(settings.HOME.programs)
        self.ports = ports = free_ports("database", "broker", "web", "https", "http", "mail")
        self.password, self.url = secrets.token_hex(16), f"https://localhost:{ports['https']}"
        self.environment = os.environ | EXAMPLE
        self.environment |= {
            "DJANGO_SETTINGS_MODULE": "registry.settings",
            "REGISTRY_URL": self.url,
            "REGISTRY_SECRET_KEY": secrets.token_hex(32),
            "REGISTRY_BACKUPS": str(folder / "backups"),
            "REGISTRY_SCHEDULE_SECONDS": "1",
            "DATABASE_URL": self.database_url("live"),
            "CELERY_BROKER_URL": f"redis://:{self.password}@127.0.0.1:{ports['broker']}/0",
            "EMAIL_URL": f"smtp://127.0.0.1:{ports['mail']}",
        }

    def database_url(self, name):
        return f"postgres://plain:{self.password}@127.0.0.1:{self.ports['database']}/{name}"

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def _spawn(self, name, command, **options):
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log, **options)

    def stop(self, *names):
        for name in names or reversed(list(self.processes)):
            process = self.processes.pop(name)
            process.send_signal(signal.SIGINT if name == "database" else signal.SIGTERM)
            try:
                process.wait(40)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def make_database(self):
        """The registry's role has a password, and is no superuser."""
        make_service_folder(data := self.folder / "data")
        options = SERVICES["database"]["environment"]["POSTGRES_INITDB_ARGS"].split()
        access = ["--username=admin", "--auth-local=trust", "--auth-host=scram-sha-256"]
        initdb = [self.programs / "initdb", data, *options, *access]
        subprocess.run(initdb, check=True, capture_output=True, **as_service_user())
        self.start_database()
        address = f"host={data} port={self.ports['database']} user=admin dbname=template1"
        with psycopg.connect(address, autocommit=True) as admin:
            admin.execute("CREATE EXTENSION vector")
            admin.execute(f"CREATE ROLE plain LOGIN PASSWORD '{self.password}'")
            for name in ("live", "restored"):
                admin.execute(f"CREATE DATABASE {name} OWNER plain")

    def start_database(self):
        data, port = str(self.folder / "data"), str(self.ports["database"])
        program, *options = SERVICES["database"]["command"].split()
        places = ["-D", data, "-k", data, "-h", "127.0.0.1", "-p", port]
        self._spawn("database", [self.programs / program, *options, *places], **as_service_user())
        ready = [self.programs / "pg_isready", "-q", "-h", data, "-p", port, "-U", "admin"]
        eventually(lambda: subprocess.call(ready) == 0)

    def start_broker(self):
        program, *options = SERVICES["broker"]["command"]
        options += ["--bind", "127.0.0.1", "--port", str(self.ports["broker"])]
        self._spawn("broker", [self.programs / program, *options, "--requirepass", self.password])

    def start_proxy(self):
        """Returns the certificate of Caddy's own authority."""
        environment = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(self.folder))
        environment |= {
            "PATH": os.environ["PATH"],
            "REGISTRY_URL": self.url,
            "REGISTRY_UPSTREAM": f"127.0.0.1:{self.ports['web']}",
            "CADDY_OPTIONS": _CADDY_OPTIONS.format(port=self.ports["http"]),
        }
        self._spawn("proxy", ["caddy", "run", "--config", DEPLOY / "Caddyfile"], env=environment)
        eventually(lambda: "certificate obtained successfully" in self.log("proxy"))
        return self.folder / "caddy" / "pki" / "authorities" / "local" / "root.crt"

    def _as_service(self, name, words):
        mounts = SERVICES[name].get("volumes", [])
        home = self.folder / ("home" if "home:/var/lib/dream-registry" in mounts else name)
        if "home:/var/lib/dream-registry:ro" in mounts and not home.exists():
            home.mkdir()
            (home / "log.git").symlink_to(self.folder / "home" / "log.git")
        words = [word.replace("0.0.0.0:8000", f"127.0.0.1:{self.ports['web']}") for word in words]
        command = [Path(sys.executable).with_name(words[0]), *words[1:]]
        return command, {"env": self.environment | {"REGISTRY_HOME": str(home)}, "cwd": "/"}

    def start(self, *names):
        for name in names:
            command, options = self._as_service(name, COMMANDS[name])
            self._spawn(name, command, **options)

    def manage(self, *arguments, stdin=None, **environment):
        command, options = self._as_service("manage", ["dream-registry", *map(str, arguments)])
        options["env"] |= environment
        done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[-1]
