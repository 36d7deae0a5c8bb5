import io
import subprocess
import tarfile

import pytest

from common.errors import RegistryError
from registry.operations.backups import archive

MANIFEST = archive.Manifest(taken_at="then", origins=["here"], entries=2, signed=1, migrations=[])


def packed(tmp_path, manifest=MANIFEST):
    folder = tmp_path / "contents"
    (folder / "keys").mkdir(parents=True)
    (folder / "keys" / "log-1.key").write_text("the key")
    (folder / archive.DATABASE).write_text("the dump " * 500)
    (folder / archive.MANIFEST).write_text(manifest.model_dump_json())
    archive.pack(folder, tmp_path / "backup.tar")
    return tmp_path / "backup.tar"


def test_stock_tools_open_and_check_it(tmp_path):
    backup, folder = packed(tmp_path), tmp_path / "opened"
    folder.mkdir()
    subprocess.run(["tar", "-xf", backup, "-C", folder], check=True)
    subprocess.run(["sha256sum", "--check", "--strict", "SHA256SUMS"], cwd=folder, check=True)
    for path in (backup, folder / "keys" / "log-1.key"):
        assert path.stat().st_mode & 0o777 == 0o600
    assert archive.unpack(backup, tmp_path / "unpacked") == MANIFEST


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data.replace(b"the key", b"the kez"), "keys/log-1.key does not match"),
        (lambda data: data.replace(b"the dump", b"the dumq", 1), "database.dump does not match"),
        (lambda data: data[: data.index(b"the dump") + 99], "is damaged"),
        (lambda data: data[: data.index(b"SHA256SUMS") - 1024], "ends before its checksums"),
        (lambda data: b"", "is no backup"),
        (lambda data: b"Dear diary" * 200, "is no backup"),
    ],
)
def test_damage_is_named(tmp_path, damage, cause):
    backup = packed(tmp_path)
    backup.write_bytes(damage(backup.read_bytes()))
    with pytest.raises(RegistryError, match=cause) as raised:
        archive.unpack(backup, tmp_path / "unpacked")
    assert str(backup) in str(raised.value)


@pytest.mark.parametrize("name", ["../outside", "keys/../../outside", "manifest.json", "a/b"])
def test_a_stray_member_is_refused(tmp_path, name):
    backup = packed(tmp_path)
    with tarfile.open(backup, "a") as tar:
        tar.addfile(tarfile.TarInfo(name), io.BytesIO())
    with pytest.raises(RegistryError, match="does not belong"):
        archive.unpack(backup, tmp_path / "unpacked")
    assert not (tmp_path / "outside").exists()


def test_a_later_format_is_refused(tmp_path):
    backup = packed(tmp_path, MANIFEST.model_copy(update={"format": archive.FORMAT + 1}))
    with pytest.raises(RegistryError, match="later release"):
        archive.unpack(backup, tmp_path / "unpacked")
