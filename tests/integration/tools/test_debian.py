"""Installing pinned Debian packages. SPIN is the example, as it is small. Every server here is on loopback."""

import base64
import http.server
import threading
from urllib.parse import quote

import pytest

import verijury
from verijury.scr.tools import SPIN
from verijury.tools import mirrors
from verijury.tools.debian import fetch_package, pins_of

SPIN_PINS = pins_of(SPIN.source)


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    file = tmp_path_factory.mktemp("packages") / "package.deb"
    contents = {}
    for pin in SPIN_PINS:
        fetch_package(pin, file)
        contents[pin] = file.read_bytes()
    return contents


@pytest.fixture
def server(packages, tmp_path, monkeypatch):
    """A machine with no program on PATH and no list of apt's. `server.files` has what the server offers."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.path, self.headers["Authorization"]))
            if self.path not in server.files:
                return self.send_error(404)
            self.send_response(200)
            self.end_headers()
            return self.wfile.write(server.files[self.path])

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.address = {}, [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("PATH", "")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("VERIJURY_CACHE", str(tmp_path / "a cache"))
        monkeypatch.setenv("VERIJURY_DEBIAN_SNAPSHOT", server.address)
        monkeypatch.delenv("VERIJURY_DEBIAN_MIRROR", raising=False)
        monkeypatch.setattr(mirrors, "APT_FOLDER", tmp_path)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def in_mirror(packages):
    return {f"/debian/{quote(pin.path)}": content for pin, content in packages.items()}


def in_snapshot(packages):
    return {f"/file/{pin.sha1}": content for pin, content in packages.items()}


def test_without_a_mirror_the_snapshot_archive_serves(server, packages):
    server.files = in_snapshot(packages)
    status = verijury.install_tool("spin")
    assert (status.state, status.version) == ("ready", "6.5.2")
    assert [path for path, _ in server.requests] == list(server.files)


def test_the_users_mirror_comes_before_the_snapshot_archive(server, packages, tmp_path):
    (tmp_path / "sources.list").write_text(f"deb {server.address}/debian trixie main\n")
    server.files = in_mirror(packages) | in_snapshot(packages)
    assert verijury.install_tool("spin").state == "ready"
    assert [path for path, _ in server.requests] == list(in_mirror(packages))


@pytest.mark.parametrize("change", [None, lambda deb: deb[:-1] + b"?", lambda deb: deb[:-9], lambda deb: deb + b"!"])
def test_what_a_mirror_lacks_or_has_changed_comes_from_the_snapshot_archive(server, packages, monkeypatch, change):
    monkeypatch.setenv("VERIJURY_DEBIAN_MIRROR", f"{server.address}/debian/")
    server.files = in_snapshot(packages)
    if change:
        server.files |= {path: change(content) for path, content in in_mirror(packages).items()}
    assert verijury.install_tool("spin").state == "ready"
    assert [path.split("/")[1] for path, _ in server.requests] == ["debian", "file"] * len(packages)


def test_a_package_with_another_checksum_is_refused(server, packages):
    server.files = {path: content[:-1] + b"?" for path, content in in_snapshot(packages).items()}
    with pytest.raises(verijury.InstallError, match=f"but {SPIN_PINS[0].sha256} was expected"):
        verijury.install_tool("spin")
    assert {tool.name: tool.state for tool in verijury.list_tools()}["spin"] == "missing"


def test_a_mirrors_password_goes_to_the_mirror_alone(server, monkeypatch):
    monkeypatch.setenv("VERIJURY_DEBIAN_MIRROR", server.address.replace("//", "//me:open%20sesame@") + "/debian")
    with pytest.raises(verijury.InstallError) as refusal:
        verijury.install_tool("spin")
    assert "sesame" not in str(refusal.value)
    assert [login for _, login in server.requests] == [f"Basic {base64.b64encode(b'me:open sesame').decode()}", None]


def test_a_mirror_may_be_a_folder(server, packages, tmp_path, monkeypatch):
    for pin, content in packages.items():
        (tmp_path / "a mirror" / pin.path).parent.mkdir(parents=True)
        (tmp_path / "a mirror" / pin.path).write_bytes(content)
    monkeypatch.setenv("VERIJURY_DEBIAN_MIRROR", f"file:{tmp_path}/a mirror")
    assert (verijury.install_tool("spin").state, server.requests) == ("ready", [])
