"""The process's S3 client, what it has learned about its server, and its errors in plain words.

Retries and their backoff are botocore's.
"""

import base64
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import boto3
import botocore.session
from botocore import exceptions, handlers
from botocore.config import Config

from ray_summ.storage.store import FileChanged, StoreError, Unreadable

BROKEN_DOWNLOAD = (
    exceptions.IncompleteReadError,
    exceptions.ReadTimeoutError,
    exceptions.ResponseStreamingError,
)
_ATTEMPTS = 10
_READS = ("GetObject", "HeadBucket", "HeadObject", "ListObjectsV2")
_UNREACHABLE = (exceptions.ConnectionError, exceptions.HTTPClientError)
_TRANSIENT_FAILURES = (*_UNREACHABLE, *BROKEN_DOWNLOAD, exceptions.CredentialRetrievalError)
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}
_TRANSIENT_CODES = {
    "BadDigest",
    "ConditionalRequestConflict",
    "InternalError",
    "KMS.ThrottlingException",
    "RequestTimeout",
    "ServiceUnavailable",
    "SlowDown",
}
_NO_CREDENTIALS = (
    "there are no AWS credentials. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and "
    "AWS_SECRET_ACCESS_KEY, or give the machine a role"
)
_CAUSES = {
    "NoSuchBucket": "the bucket does not exist",
    "AccessDenied": "these AWS credentials are not allowed to",
    "InvalidAccessKeyId": "the server does not know the AWS access key",
    "SignatureDoesNotMatch": "the AWS secret key is wrong",
    "ExpiredToken": "the AWS credentials have expired",
    "RequestTimeTooSkewed": "this machine's clock is wrong",
    "SlowDown": "the server is still throttling after several tries",
    "NotImplemented": "the server lacks a feature that the request needs",
    "InvalidObjectState": "it is archived, as in Glacier, and must be restored first",
}
_REQUESTER_PAYS = " If the bucket is requester-pays, AWS_REQUEST_PAYER=requester accepts the cost."
# The last is the reply for an object that is encrypted with its owner's own key.
_ABOUT_ONE_OBJECT = ("AccessDenied", "InvalidObjectState", "KMS.", "InvalidRequest")


class Server:
    """A client, and the quirks of its server that have been detected so far."""

    def __init__(self) -> None:
        session = botocore.session.get_session()
        self.anonymous = session.get_credentials() is None
        self.client = _new_client(session)
        self.answered = False
        self.bare_etags = False
        """Whether If-Match needs its ETag without the quotes, as in some versions of Ceph."""
        self.buckets: set[str] = set()
        """The buckets known to exist."""
        self.prunable: dict[str, bool] = {}
        """For each bucket known to keep versions, whether they can be deleted."""
        events = self.client.meta.events
        events.register_first("needs-retry.s3", self._give_up_early)
        events.register("before-sign.s3.DeleteObjects", _with_md5_alone)
        for operation in _READS if self.anonymous else ():  # A public bucket needs no signature.
            events.register(f"choose-signer.s3.{operation}", handlers.disable_signing)

    def _give_up_early(
        self, attempts: int, response: Any, caught_exception: Exception | None, **_: Any
    ) -> bool | None:
        """An outage is worth waiting for; a server that has never answered is a wrong address.

        An expired token gets one more try, for which botocore renews it if it can.
        """
        if caught_exception is None:
            self.answered = True
            if attempts > 1 and response[1].get("Error", {}).get("Code") == "ExpiredToken":
                return False
        elif attempts > 1 and not self.answered:
            raise caught_exception
        return None


def server() -> Server:
    settings = frozenset((name, os.environ[name]) for name in os.environ if name.startswith("AWS_"))
    return _server(os.getpid(), settings)


@lru_cache(maxsize=1)
def _server(process: int, settings: frozenset[tuple[str, str]]) -> Server:
    """One for each process and its settings: a client is slow to make and unsafe across a fork."""
    return Server()


def _new_client(session: botocore.session.Session) -> Any:
    attempts = session.get_config_variable("max_attempts") or _ATTEMPTS
    config = Config(
        connect_timeout=4,
        max_pool_connections=32,
        retries={"mode": "standard", "total_max_attempts": attempts},
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    try:
        return boto3.Session(botocore_session=session).client("s3", config=config)
    except ValueError:
        raise StoreError("AWS_ENDPOINT_URL is not a URL such as https://host:9000.") from None


def checksum(bucket: str, data: bytes) -> dict[str, str]:
    """For an upload. Many servers reject botocore's CRC32; only directory buckets reject MD5."""
    if bucket.endswith(("--x-s3", "--xa-s3")):
        return {"ChecksumAlgorithm": "CRC32"}
    digest = hashlib.md5(data, usedforsecurity=False).digest()
    return {"ContentMD5": base64.b64encode(digest).decode()}


def _with_md5_alone(request: Any, **_: Any) -> None:
    """DeleteObjects needs a checksum, and has no parameter for MD5."""
    bucket = request.context["input_params"]["Bucket"]
    if md5 := checksum(bucket, request.body).get("ContentMD5"):
        for header in ("x-amz-checksum-crc32", "x-amz-sdk-checksum-algorithm", "Content-MD5"):
            del request.headers[header]
        request.headers["Content-MD5"] = md5


@contextmanager
def s3_client(action: str, uri: str) -> Iterator[Any]:
    """Yields the client and translates its errors, unchained, as they can quote keys and URLs."""
    try:
        yield server().client
    except exceptions.ClientError as error:
        raise _refusal(error, action, uri) from None
    except exceptions.BotoCoreError as error:
        message = f"Cannot {action} {uri}: {_cause(error)}."
        raise StoreError(message, transient=isinstance(error, _TRANSIENT_FAILURES)) from None


def code_of(error: exceptions.ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))


def _refusal(error: exceptions.ClientError, action: str, uri: str) -> Exception:
    code, status = code_of(error), error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    if code == "NoSuchKey" or (code, error.operation_name) == ("404", "HeadObject"):
        return FileNotFoundError(uri)
    if code in ("PreconditionFailed", "InvalidRange"):
        return FileChanged.at(uri)
    cause, hint = _CAUSES.get(code, "the server refused"), ""
    if code == "AccessDenied" and server().anonymous:
        cause = f"it is not public, and {_NO_CREDENTIALS}"
    elif code == "AccessDenied" and error.operation_name == "ListObjectsV2":
        hint = _REQUESTER_PAYS
    transient = code in _TRANSIENT_CODES or status in _TRANSIENT_STATUSES
    if error.operation_name == "GetObject" and code.startswith(_ABOUT_ONE_OBJECT) and not transient:
        return Unreadable.at(uri, f"{cause} ({code})")
    return StoreError(f"Cannot {action} {uri}: {cause} ({code}).{hint}", transient=transient)


def _cause(error: exceptions.BotoCoreError) -> str:
    if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
        return _NO_CREDENTIALS
    if isinstance(error, exceptions.ProfileNotFound):
        return f"there is no AWS profile named {error.kwargs['profile']}"
    if isinstance(error, _UNREACHABLE):
        address = urlsplit(error.kwargs.get("endpoint_url") or "").netloc.rpartition("@")[2]
        return (
            f"cannot reach {address or 'the server'} ({type(error).__name__}). "
            "Check the network and AWS_ENDPOINT_URL"
        )
    return f"{type(error).__name__}. Check the AWS settings"
