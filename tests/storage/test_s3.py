import io
import pickle
import re
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ray_summ.storage import s3
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import StoreError
from tests.s3_proxy import refusal
from tests.s3_server import SECRET_KEY, use_endpoint


def test_listing_and_deleting_go_past_one_page(s3_uri, s3_client, monkeypatch):
    monkeypatch.setattr(s3, "_KEYS_PER_REQUEST", 3)
    store = open_store(s3_uri)
    s3_client.put_object(Bucket=s3_uri[5:], Key="folder-marker/")
    names = [f"part-{n}" for n in range(8)]
    for name in names:
        store.write(name, b"")
    assert [entry.name for entry in store.list()] == names
    store.delete(names[1:])
    assert [entry.name for entry in store.list()] == names[:1]


def test_a_conditional_write_has_one_winner(s3_uri):
    store = open_store(s3_uri)
    version = None
    for turn in range(2):
        claims = [f"turn {turn}, writer {n}".encode() for n in range(4)]
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(store.write_if, ["lease"] * 4, claims, [version] * 4))
        [version] = filter(None, results)
        lease = store.read_versioned("lease")
        assert (lease.data, lease.version) == (claims[results.index(version)], version)
        assert -2 < lease.age < 60


def test_a_conditional_write_that_is_sent_twice_still_wins(s3_uri):
    store = open_store(s3_uri)
    version = store.write_if("lease", b"mine", None)
    assert version
    assert store.write_if("lease", b"mine", None) == version


def test_a_missing_bucket_is_named(s3_client):
    store = open_store("s3://no-such-bucket/x")
    for action in (store.list, store.read, store.stat, store.open):
        with pytest.raises(StoreError, match=r"no-such-bucket.*the bucket does not exist"):
            action("name")


@pytest.fixture
def scripted(monkeypatch):
    """A server that gives these (status, body, claimed length) replies in turn; None hangs up."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if reply := replies.pop(0):
                status, body, *length = reply
                self.send_response(status)
                self.send_header("Content-Length", length[0] if length else len(body))
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        use_endpoint(monkeypatch, f"http://user:hunter2@127.0.0.1:{server.server_port}")
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        yield replies
        server.shutdown()


def error(code, message=""):
    return f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()


def failure(action):
    """All that a log of the error would show."""
    with pytest.raises(StoreError) as caught:
        action("x")
    shown = "".join(traceback.format_exception(caught.value))
    assert SECRET_KEY not in shown
    assert "hunter2" not in shown
    return shown


def test_throttling_outages_and_broken_downloads_are_retried(scripted):
    scripted += [(503, error("SlowDown"))] * 4 + [None] * 3 + [(200, b"da", 4), (200, b"data")]
    assert open_store("s3://bucket").read("x") == b"data"


def test_the_standard_setting_limits_the_retries(scripted, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    scripted += [(503, error("SlowDown"))] * 5
    assert "throttling" in failure(open_store("s3://bucket").read)
    assert len(scripted) == 3


def test_a_server_that_never_answered_is_not_waited_for(scripted):
    scripted += [None] * 10
    assert "cannot reach 127.0.0.1" in failure(open_store("s3://bucket").read)
    assert len(scripted) == 8


def test_the_servers_message_is_not_repeated(scripted):
    scripted.append((403, error("SignatureDoesNotMatch", SECRET_KEY)))
    assert "secret key is wrong" in failure(open_store("s3://bucket").read)


def test_a_refused_delete_is_an_error(scripted):
    scripted.append((200, b"<DeleteResult>" + error("AccessDenied") + b"</DeleteResult>"))
    assert "not allowed" in failure(lambda name: open_store("s3://bucket").delete([name]))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"AWS_ACCESS_KEY_ID": ""}, "no AWS credentials"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "no AWS credentials"),
        ({"AWS_PROFILE": "nightly"}, "no AWS profile named nightly"),
        ({"AWS_ENDPOINT_URL": "not a url hunter2"}, "AWS_ENDPOINT_URL is not a URL"),
    ],
)
def test_wrong_settings_are_named(scripted, monkeypatch, settings, cause):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    scripted.append((403, error("AccessDenied")))  # For a request that is tried unsigned.
    assert cause in failure(open_store("s3://bucket").read)


@pytest.mark.parametrize(
    ("reply", "transient"),
    [
        ((503, error("SlowDown")), True),
        ((502, b"<html>Bad gateway</html>"), True),
        (None, True),
        ((403, error("InvalidAccessKeyId")), False),
        ((400, error("ExpiredToken")), False),
        ((404, error("NoSuchBucket")), False),
        ((412, error("PreconditionFailed")), False),
    ],
)
def test_an_error_says_whether_waiting_can_help(scripted, reply, transient):
    scripted += [reply] * 20
    with pytest.raises(StoreError) as caught:
        open_store("s3://bucket").read("x")
    assert pickle.loads(pickle.dumps(caught.value)).transient is transient


def test_erasing_leaves_no_version_of_those_files_and_all_of_the_others(versioned_uri, s3_client):
    bucket, store = versioned_uri[5:], open_store(f"{versioned_uri}/out")
    for name in ["w/a", "w/a-kept", "w/b", "c"] * 2:
        store.write(name, b"text")
    store.erase(["w/a", "w/b", "c", "w/never-there"])
    left = s3_client.list_object_versions(Bucket=bucket)
    assert [version["Key"] for version in left["Versions"]] == ["out/w/a-kept"] * 2
    assert not left.get("DeleteMarkers")


def test_erasing_is_one_request_where_no_versions_are_kept(s3_uri, s3_proxy):
    store = open_store(s3_uri)
    store.write("a", b"text")
    store.erase(["a", "never-there"])
    assert [request.method for request in s3_proxy.requests] == ["PUT", "POST"]
    assert store.list() == []


def test_a_version_that_cannot_be_erased_stays_hidden(versioned_uri, s3_proxy, s3_client):
    store = open_store(versioned_uri)
    store.write("a", b"text")
    locked = s3_client.head_object(Bucket=versioned_uri[5:], Key="a")["VersionId"].encode()
    s3_proxy.rule = lambda request: locked in request.body and refusal(403, "AccessDenied")
    store.erase(["a"])
    assert store.list() == []


def test_small_reads_make_a_few_large_requests(s3_uri, s3_proxy):
    store = open_store(s3_uri)
    store.write("x", (b"x" * 1023 + b"\n") * 20 * 1024)
    with store.open("x") as file:
        assert sum(1 for _ in io.TextIOWrapper(file)) == 20 * 1024
    assert [request.reply_bytes >> 20 for request in s3_proxy.gets("x")] == [1, 4, 15]


def uses_everything(uri):
    store = open_store(f"{uri}/out")
    for name in ("a/part-2", "a/part-1.old", "a/other", "b"):
        store.write(name, name.encode())
    store.copy("b", "a/part-1")
    first = store.write_if("c", b"first", None)
    second = store.write_if("c", b"second", first)
    assert store.write_if("c", b"late", first) is None
    assert [store.stat("c")] == store.list("c") == [("c", 6, second)]
    assert store.read_versioned("c")[:2] == (b"second", second)
    assert store.stat("a/part") is None
    assert [entry.name for entry in store.list("a/part-1")] == ["a/part-1", "a/part-1.old"]
    with store.open("a/part-1") as file:
        assert file.read(5) == b"b"
    store.erase(["b", "c"])
    assert len(store.list()) == 4


def test_a_server_that_wants_etags_without_quotes_works(s3_uri, s3_proxy):
    def ceph(request):
        return '"' in request.headers.get("If-Match", "") and refusal(412, "PreconditionFailed")

    s3_proxy.rule = ceph
    uses_everything(s3_uri)
    assert sum(map(bool, map(ceph, s3_proxy.requests))) == 1


def test_a_server_that_wants_etags_in_quotes_is_sent_no_other(s3_uri, s3_proxy):
    uses_everything(s3_uri)
    assert {request.headers.get("If-Match", '"')[0] for request in s3_proxy.requests} == {'"'}


def test_a_conditional_write_that_met_another_is_tried_again(s3_uri, s3_proxy):
    store, conflicts = open_store(s3_uri), [refusal(409, "ConditionalRequestConflict")]
    s3_proxy.rule = lambda request: conflicts and conflicts.pop()
    assert store.write_if("lease", b"mine", None) == store.stat("lease").version


def test_a_server_that_knows_no_checksum_but_md5_works(s3_uri, s3_proxy):
    def old(request):
        if any("checksum" in name.lower() or "trailer" in name.lower() for name in request.headers):
            return refusal(403, "SignatureDoesNotMatch")
        unguarded = request.body and "Content-MD5" not in request.headers
        return unguarded and refusal(400, "MissingContentMD5")

    s3_proxy.rule = old
    uses_everything(s3_uri)


@pytest.mark.parametrize("suffix", ["", "--use1-az4--x-s3"])
def test_a_directory_bucket_works(s3_uri, s3_proxy, suffix):
    def directory(request):
        request.target = request.target.replace(suffix, "")
        if source := request.headers["x-amz-copy-source"]:
            request.headers.replace_header("x-amz-copy-source", source.replace(suffix, ""))
        del request.headers["x-amz-s3session-token"]
        if "session" in request.query:
            keys = "".join(
                f"<{k}>x</{k}>" for k in ("AccessKeyId", "SecretAccessKey", "SessionToken")
            )
            keys = f"<Credentials>{keys}<Expiration>2100-01-01T00:00:00Z</Expiration></Credentials>"
            return 200, {}, f"<CreateSessionResult>{keys}</CreateSessionResult>".encode()
        if suffix and "Content-MD5" in request.headers:
            return refusal(501, "NotImplemented")
        if "list-type" not in request.query:
            return None
        if request.query["prefix"][-1:] not in ("", "/"):
            return refusal(400, "InvalidRequest")
        status, headers, body = s3_proxy.forward(request)
        items = re.findall(listed := rb"<Contents>.*?</Contents>", body)
        return status, headers, re.sub(listed, lambda _: items.pop(), body)

    s3_proxy.rule = directory
    uses_everything(s3_uri + suffix)


def test_a_public_bucket_is_read_without_credentials_but_not_written(s3_uri, s3_proxy, monkeypatch):
    store = open_store(s3_uri)
    store.write("x", b"open")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert [store.stat("x")] == store.list()
    assert store.open("x").read() == b"open"
    assert "no AWS credentials" in failure(lambda name: store.write(name, b""))


def test_the_requester_pays_only_when_told_to_and_then_on_every_worker(
    s3_uri, s3_proxy, monkeypatch
):
    def paying(request):
        return request.headers["x-amz-request-payer"] != "requester" and refusal(
            403, "AccessDenied"
        )

    s3_proxy.rule = paying
    assert "AWS_REQUEST_PAYER=requester" in failure(open_store(s3_uri).list)
    monkeypatch.setenv("AWS_REQUEST_PAYER", "requester")
    uses_everything(s3_uri)
    sent = pickle.dumps(open_store(s3_uri))
    monkeypatch.delenv("AWS_REQUEST_PAYER")
    assert pickle.loads(sent).read("out/a/other") == b"a/other"


def test_a_file_that_may_be_listed_but_not_read_has_an_entry(s3_uri, s3_proxy):
    store = open_store(s3_uri)
    store.write("a/x", b"secret")
    s3_proxy.rule = lambda request: request.key and refusal(403, "AccessDenied")
    assert [store.stat("a/x")] == store.list()
