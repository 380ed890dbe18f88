"""Every address here is a server that the test itself has started."""

import json

import pytest

from crewgate.contracts.hosts import checked_host, is_listed
from crewgate.tools.context import ToolContext
from crewgate.tools.definition import ToolError
from crewgate.tools.toolbox import Toolbox
from support.web import Response, web_site

PAGE = "<style>p {}</style><h1>Keys</h1><p>They <b>rotate</b> &amp; expire.<script>x()</script>"


def call(hosts, name, **arguments):
    return Toolbox([name], ToolContext(files=None, hosts=hosts)).call(name, arguments)


def redirect(url):
    return Response(status=302, headers={"Location": url})


@pytest.fixture
def site():
    with web_site(lambda _: Response(PAGE, headers={"Content-Type": "text/html"})) as running:
        yield running


def test_a_page_is_read_as_text(site):
    assert call([site.host], "web_scrape", url=site.url) == "Keys\nThey rotate & expire."


def test_an_api_gets_json_and_its_status_comes_back():
    with web_site(lambda _: Response("no\x1b[2J", 422)) as api:
        result = call([api.host], "http_api", url=api.url, method="post", body={"a": 1})
        with pytest.raises(ToolError, match="HTTP 422"):
            call([api.host], "web_scrape", url=api.url)

    sent = api.visits[0]
    assert result == "HTTP 422\nno\\x1b[2J"
    assert (sent.method, json.loads(sent.body)) == ("POST", {"a": 1})
    assert sent.headers["Content-Type"] == "application/json"


def test_only_the_policy_opens_a_host(tools, site):
    with pytest.raises(ToolError, match=r"It lists: none.*contracts/pmo\.yaml"):
        tools()("http_api", url=site.url)
    assert site.visits == []

    listed = tools({"contracts/pmo.yaml": f"pmo: {{hosts: ['{site.host}']}}"})

    assert listed("http_api", url=site.url).startswith("HTTP 200")


def test_a_redirect_is_followed_only_to_a_listed_host(site):
    with web_site(lambda _: redirect(site.url)) as front:
        with pytest.raises(ToolError, match=f"does not list the host {site.host}"):
            call([front.host], "web_scrape", url=front.url)
        assert site.visits == []

        call([front.host, site.host], "http_api", url=front.url, headers={"Authorization": "a"})

    assert [visit.headers["Authorization"] for visit in site.visits] == [None]


def test_no_spelling_or_proxy_leads_elsewhere(site, monkeypatch, tmp_path):
    with web_site(lambda _: Response("listed")) as listed:
        for arguments in (
            {"url": f"http://{listed.host}@{site.host}/"},
            {"url": f"{site.url}/#{listed.host}"},
            {"url": tmp_path.as_uri()},
            {"url": listed.url, "headers": {"Host": site.host}},
            {"url": "http://[bad"},
        ):
            with pytest.raises(ToolError):
                call([listed.host], "http_api", **arguments)
        monkeypatch.setenv("http_proxy", site.url)
        monkeypatch.setenv("no_proxy", "")

        assert call([listed.host], "web_scrape", url=listed.url) == "listed"
    assert (site.visits, len(listed.visits)) == ([], 1)


@pytest.mark.parametrize(
    ("response", "message"),
    [(redirect("/again"), "redirects more than 5"), (Response("x" * 3_000_000), "too large")],
)
def test_an_endless_answer_is_cut_off(response, message):
    with web_site(lambda _: response) as site, pytest.raises(ToolError, match=message):
        call([site.host], "web_scrape", url=site.url)


@pytest.mark.parametrize(
    ("entry", "host", "port", "expected"),
    [
        ("Docs.Example", "docs.example", 443, True),
        ("docs.example", "docs.example", 8080, False),
        ("docs.example:8080", "docs.example", 443, False),
        ("docs.example", "a.docs.example", 443, False),
        ("*.docs.example", "a.b.docs.example", 80, True),
        ("*.docs.example", "otherdocs.example", 80, False),
        ("[::1]:81", "::1", 81, True),
    ],
)
def test_matching(entry, host, port, expected):
    assert is_listed([checked_host(entry)], host, port) is expected


@pytest.mark.parametrize("entry", ["*", "https://a.example", "a.example/b", "*.0.1", "a b"])
def test_what_is_no_host_is_refused(entry):
    with pytest.raises(ValueError, match="is not a host"):
        checked_host(entry)
