"""What other sites' pages can do to a daemon that asks for no tokens, by headers and in Chromium."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browsing import chromium, needs_chromium
from daemon import Daemon
from web import LISTEN, connect, fetch, read_answer

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")
MODEL = "/v1/projects/default/models/m"
# Each way for a page to change something, under an alias of its own name. They resolve once they were answered.
ACT = """async (model) => {
  const url = (alias) => `${model}:setAlias?alias=${alias}`;
  const post = (alias, options) => fetch(url(alias), {method: "POST", ...options}).catch(() => {});
  await post("plain");
  await post("opaque", {mode: "no-cors", referrerPolicy: "no-referrer"});
  await post("json", {headers: {"Content-Type": "application/json"}, body: "{}"});
  const frame = Object.assign(document.createElement("iframe"), {name: "target"});
  const form = Object.assign(document.createElement("form"), {action: url("form"), method: "post", target: "target"});
  document.body.append(frame, form);
  await new Promise((resolve) => { frame.onload = resolve; form.submit(); });
}"""
# Each way for a page to load something, and whether it did.
READ = """async ([daemon, model]) => {
  const loads = (tag, src) => new Promise((resolve) => document.body.append(
    Object.assign(document.createElement(tag), {src, onload: () => resolve(true), onerror: () => resolve(false)})));
  const fetches = (mode) => fetch(model, {mode}).then(() => true, () => false);
  return [
    await fetches("cors"),
    await fetches("no-cors"),
    await loads("img", `${model}/report?format=REPORT_FORMAT_PNG&className=sneaker&side=256`),
    await loads("script", `${daemon}/elements.js`),
  ];
}"""


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, pairs):
    flags = [*LISTEN, "--http-host", "Hack.Test", "--http-host", "2001:db8::7"]
    with Daemon(tmp_path_factory.mktemp("origins"), *flags) as started, started.client() as client:
        client.rank(*pairs, name="m", epochs=1, progress=False)
        yield started


@pytest.fixture(scope="module")
def other_port(tmp_path_factory, daemon):
    """Of a site whose page links to the app."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "index.html").write_text(f'<a href="{daemon.url}/">app</a>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site.server_port
        site.shutdown()


@pytest.fixture(scope="module")
def browser():
    with chromium("--no-proxy-server", "--host-resolver-rules=MAP *.test 127.0.0.1") as launched:
        yield launched


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def aliases(daemon):
    return fetch(daemon.url + MODEL).json["model"].get("aliases", [])


def test_only_its_own_names_are_answered(daemon):
    own = ["localhost", "LOCALHOST.:9", "127.0.0.1:8080", "127.0.0.2", "[::1]:80", "hack.test", "[2001:db8::7]:1"]
    foreign = ["other.test", "localhost.other.test", "127.0.0.1.other.test", "a.hack.test", "192.0.2.1", "unix:x", ""]
    for path in ("/", "/v1/status", "/openapi.json"):
        assert [host for host in own + foreign if fetch(daemon.url + path, headers={"Host": host}).code == 200] == own
    assert "--http-host" in fetch(f"{daemon.url}/", headers={"Host": "other.test"}).message
    with connect(daemon.url, "GET / HTTP/1.1\r\nHost: localhost\r\nHost: other.test\r\n\r\n") as twice:
        assert read_answer(twice).code == 403


def test_either_header_of_another_origin_is_enough_to_be_refused(daemon):
    def code(path="/v1/status", **headers):
        return fetch(daemon.url + path, headers={name.replace("_", "-"): value for name, value in headers.items()}).code

    assert code(Origin=daemon.url, Sec_Fetch_Site="same-origin") == code(Sec_Fetch_Site="none") == 200
    assert code(Origin="https://hack.test", Host="hack.test") == 200  # behind a proxy that has the TLS
    for origin in ("null", "http://127.0.0.1:1", f"{daemon.url}0", daemon.url.replace("127.0.0.1", "localhost")):
        assert code(Origin=origin) == 403
    for site in ("same-site", "cross-site"):
        assert code(Sec_Fetch_Site=site) == code("/", Sec_Fetch_Site=site) == 403
        link = {"Sec_Fetch_Site": site, "Sec_Fetch_Mode": "navigate", "Sec_Fetch_Dest": "document"}
        assert (code("/", **link), code(**link)) == (200, 403)


# A browser sends no Sec-Fetch-Site to a named host without TLS, so hack.test tries the other guards alone.
@needs_chromium
@pytest.mark.parametrize(
    ("site", "host"), [("127.0.0.1", "127.0.0.1"), ("localhost", "127.0.0.1"), ("other.test", "hack.test")]
)
def test_a_page_of_another_origin_can_neither_read_nor_act(daemon, other_port, page, site, host):
    url = daemon.url.replace("127.0.0.1", host)
    page.goto(f"http://{site}:{other_port}/")
    assert page.evaluate(READ, [url, url + MODEL]) == [False] * 4
    refusals = daemon.log().count("another origin")
    page.evaluate(ACT, url + MODEL)
    assert aliases(daemon) == []
    assert daemon.log().count("another origin") == refusals + 4  # so each one did arrive

    with page.expect_event("framenavigated") as framed:
        page.evaluate("(src) => document.body.append(Object.assign(document.createElement('iframe'), {src}))", url)
    assert not framed.value.url.startswith(url)


@needs_chromium
def test_the_same_script_reads_and_acts_from_the_daemons_own_origin(daemon, browser):
    with browser.new_context(bypass_csp=True) as context:  # which lets the page send a form
        page = context.new_page()
        page.goto(f"{daemon.url}/healthz")
        assert page.evaluate(READ, [daemon.url, daemon.url + MODEL]) == [True] * 4
        page.evaluate(ACT, daemon.url + MODEL)
    made = aliases(daemon)
    for alias in made:
        assert fetch(f"{daemon.url}{MODEL}@{alias}:deleteAlias", {}).code == 200
    assert {"form", "json", "plain"} <= set(made)


@needs_chromium
def test_a_site_that_points_its_name_at_the_daemon_is_refused(daemon, page):
    assert page.goto(daemon.url.replace("127.0.0.1", "other.test") + MODEL).status == 403


@needs_chromium
def test_a_link_and_a_file_that_redirects_both_open_the_app(daemon, other_port, page, tmp_path):
    page.goto(f"http://localhost:{other_port}/")
    with page.expect_response(f"{daemon.url}/") as linked:
        page.click("a")
    (tmp_path / "open.html").write_text(f'<meta http-equiv="refresh" content="0; url={daemon.url}/index.html#a">')
    with page.expect_response(f"{daemon.url}/index.html") as redirected:
        page.goto((tmp_path / "open.html").as_uri(), wait_until="commit")
    assert (linked.value.status, redirected.value.status) == (200, 200)
