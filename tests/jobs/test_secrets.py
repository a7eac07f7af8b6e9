"""A key goes to its own server and nowhere else, and a server's text cannot drive the terminal."""

import json
import socketserver
import threading
import urllib.parse
from pathlib import Path

import pandas as pd
import pytest
from aiohttp import web
from helpers import endpoint_arguments, run_command
from hypothesis import given
from hypothesis import strategies as st
from scoring import judge_from, on, score, texts
from standin import Raw, error

from judgeflip.jobs import InputError
from judgeflip.jobs.cli import main
from judgeflip.judges.redaction import Redactor

KEY = "sk-live/4f6a+1c9e=77"


@pytest.fixture
def proxy():
    """A forward proxy that refuses every tunnel, and keeps what it was sent."""

    class Refusing(socketserver.BaseRequestHandler):
        def handle(self):
            server.received.append(self.request.recv(65536).decode())
            self.request.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refusing) as server:
        server.received = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_proxy_never_sees_the_key_and_its_refusal_is_named_and_free(audit, proxy, monkeypatch, scheme):
    monkeypatch.setenv("https_proxy", f"{scheme}127.0.0.1:{proxy.server_address[1]}")
    judge = {"base_url": "https://judge.test/v1", "api_key_env": "TEST_KEY", "price": {"input": 1, "output": 1}}
    result = audit(endpoint=judge)
    assert "the proxy refused the connection with HTTP 407" in result.shortfalls[0]
    assert result.manifest["spent_usd"] == 0
    assert proxy.received and all(each.startswith("CONNECT") and "sk-test" not in each for each in proxy.received)


def test_a_key_is_not_sent_through_a_proxy_in_plain_http(monkeypatch):
    monkeypatch.setenv("http_proxy", "127.0.0.1:1")
    with pytest.raises(InputError, match="could read the key"):
        judge_from("endpoint", base_url="http://judge.test/v1", model="m", api_key_env="TEST_KEY")


def everything_written(done):
    files = [file for file in Path("outputs").rglob("*") if file.is_file()]
    texts = [
        pd.read_parquet(file).to_csv(errors="replace") if file.suffix == ".parquet" else file.read_text()
        for file in files
    ]
    return "\n".join([done.stdout, done.stderr, *texts])


def test_a_key_that_a_server_echoes_escaped_and_one_in_a_functions_exception_reach_nothing(provider):
    Path(".env").write_text(f"JUDGE_KEY={KEY}\nHOUSE_PASS=hunter2-4f6a-hunter2\n")
    Path("mine.py").write_text("import os\ndef judge(b, r):\n    raise ValueError('no ' + os.environ['HOUSE_PASS'])\n")
    provider.answer(Raw(401, json.dumps({"detail": f"bad key {KEY}"}).replace("/", "\\/").encode()))
    judges = [*endpoint_arguments(provider.url), "judges=[endpoint,function]", "judges.function.function=mine.py:judge"]
    done = run_command("audit", *judges, "judges.endpoint.api_key_env=JUDGE_KEY", "cluster.address=none")
    assert "bad key [key]" in done.stdout and "ValueError: no [key]" in done.stdout
    assert "sk-live" not in everything_written(done)
    assert "hunter2" not in everything_written(done)


@given(st.text(st.sampled_from('ab1/+=-_.&"\\'), min_size=8, max_size=30).map("sk{}z".format))
def test_a_key_is_found_however_it_is_escaped(key):
    once = json.dumps(key)[1:-1].replace("/", "\\/")
    as_unicode = "".join(each if each.isalnum() else f"\\u{ord(each):04X}" for each in key)
    for spelling in (key, once, json.dumps(once)[1:-1], as_unicode, urllib.parse.quote(key, safe="")):
        assert Redactor([key])(f"<{spelling}>") == "<[key]>"


def test_a_batch_follows_no_redirect(provider, providers, monkeypatch):
    elsewhere = providers()

    async def redirect(request):
        return web.Response(status=307, headers={"Location": elsewhere.root + request.path})

    monkeypatch.setattr(provider.batches, "handle", redirect)
    _, stopped = score(on(provider, "openai", batch=True, batch_poll=0.02), texts(3))
    assert "redirects are not followed" in stopped and not elsewhere.batches.headers


def test_a_servers_escape_codes_are_shown_and_not_obeyed(provider, capsys):
    provider.answer(error(401, "\x1b]0;owned\x07\x1b[2J\x9b1m"))
    assert main(["audit", *endpoint_arguments(provider.url), "cluster.address=none", "wrappers=none"]) == 3
    printed = "".join(capsys.readouterr())
    assert "\\x1b]0;owned" in printed and not set(printed) & set("\x1b\x07\x9b")


@pytest.mark.parametrize("key", ["sk-test-1234567890abcdefTAILzzzzzzzzzzzzzz", "wJa1rXU/K7mDeNG+bPx4/RfiC9Y=kq2Zt8Lw"])
def test_any_long_stretch_of_a_key_is_found(key):
    redact = Redactor([key])
    for start in range(len(key) - 11):
        for stretch in (key[start : start + 12], key[start:], key[: start + 12]):
            for spelling in (stretch, urllib.parse.quote(stretch, safe=""), stretch.replace("/", "\\/")):
                assert redact(f"bad key {spelling}...") == "bad key [key]..."
    assert redact(f"bad key {key[:11]}...") == f"bad key {key[:11]}..."


def test_the_words_of_a_secret_stay_in_ordinary_text():
    redact = Redactor(["https://moderation.example.com/v2/check?key=x8Kq92LmZp0Tt4vB", "not needed for local models"])
    text = "See https://moderation.example.com/v2/check, which is not needed for local use."
    assert redact(text) == text and "92Lm" not in redact("no such key: x8Kq92LmZp0Tt...")


def test_a_stretch_of_a_key_after_an_escape_leaves_json_whole():
    key = "sk-x8Kq92LmZp06Tt4vB7cNw1Yd5Hs"
    assert json.loads(Redactor([key])(json.dumps("…" + key[key.index("6") + 1 :]))) == "…[key]"
