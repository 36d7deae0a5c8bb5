"""Build both wheels, and use each from a new environment outside the checkout."""

import os
import re
import signal
import subprocess
import sys
import sysconfig
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["/", "/static/site.css", "/skill.md", "/api/v1/docs", "/review/", "/log/checkpoint"]
PAGES += ["/dreams/?q=wheel", "/stats/", "/subscribe/", "/backtests/", "/status/"]


def run(*command: object, cwd: Path, **environment: str) -> str:
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def install(project: Path, folder: Path, *options: object) -> Path:
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, project, cwd=folder.parent)
    venv.create(folder / "env", symlinks=True)
    [wheel] = folder.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python"]
    run(*pip, "install", *options, wheel, cwd=folder)
    return folder / "env" / "bin"


def served_address(server: "subprocess.Popen[str]") -> str:
    assert server.stdout
    for line in server.stdout:
        if found := re.search(r"running at (\S+)/$", line):
            return found[1]
    sys.exit("the installed server did not start")


def main(scratch: Path) -> None:
    client = install(ROOT / "client", scratch / "client", "-c", ROOT / "constraints.txt")
    packages = [path.name for path in (scratch / "client").glob("env/lib/*/site-packages/*")]
    assert not {"django", "torch"} & set(packages), "the client is not light"

    programs = install(ROOT, scratch / "server", "--no-deps")
    # Its libraries are borrowed, to spare a second torch. A .pth file's folder is not itself
    # searched for .pth files, so the checkout stays out of reach.
    [site] = (scratch / "server").glob("env/lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    place = run(programs / "python", "-c", "import registry; print(registry.__file__)", cwd=scratch)
    assert place.startswith(str(site)), place

    token = run(programs / "dream-registry", "create_token", "me", cwd=scratch).split()[-1]
    command = [programs / "dream-registry", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=scratch, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = served_address(server)
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for page in PAGES:
                direct.open(url + page, timeout=60).close()
            (scratch / "dream.json").write_text('{"connection": "Wheels and wheelbarrows."}')
            owner = {
                "DREAM_REGISTRY_URL": url,
                "DREAM_TOKEN": token,
                "DREAM_HOME": str(scratch / "owner"),
            }
            run(client / "dream", "push", "dream.json", "--yes", cwd=scratch, **owner)
            run(programs / "dream-registry", "match", cwd=scratch)
            run(programs / "dream-registry", "checkpoint", cwd=scratch)
            run(programs / "dream", "audit", f"{url}/log.git", cwd=scratch, **owner)
        finally:
            server.send_signal(signal.SIGINT)
    print("Both wheels work outside the checkout.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
