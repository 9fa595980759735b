"""What a file is, by its name and its content: a picture, a document, a secret, or a tool's output."""

import io
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain

from gateway.toolkit.masking import Masker

MAX_UNPACKED = 20 * 2**20
"""Limit (reviewing, bytes): What is searched for secrets in a zip, tar or gzip file, one level deep."""
MAX_MEMBERS = 10_000
_PIECE, _OVERLAP = 2**17, 2**13

_IMAGE = re.compile(r"\.(png|jpe?g|gif|webp|svg|bmp|avif|heic|tiff?)$", re.IGNORECASE)
_DOCUMENT = re.compile(r"\.(pdf|[ct]sv|docx?|xlsx?|pptx?|od[tsp]|zip|t?gz|tar|mp[34]|webm|mov|wav)$", re.IGNORECASE)
_SECRET = re.compile(
    r"""(?:^|/)(?:
        \.env(?![^/]*[._-](?:example|sample|template|dist)$)(?:[._-][^/]*)? | \.envrc | \.flaskenv | \.dev\.vars[^/]*
      | [._]netrc | \.npmrc | \.pgpass | \.pypirc | \.my\.cnf | \.s3cfg | \.dockercfg | \.docker/config\.json
      | \.[^/]*[_-](?:token|pass|password) | \.kube/config | (?:[^/]*\.)?env\.(?:local|prod|production)
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]*)? | ssh_host_\w+_key | kubeconfig | \.?htpasswd | patchbay\.toml
      | [^/]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|ovpn|kubeconfig|tfvars(?:\.json)?|tfstate)
      | (?:[^/]*[._-])?(?:credentials?|secrets?)
        (?:(?:[._-][^/]*)?\.(?:json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|properties))?
      | (?:[^/]*[._-])?(?:service[_-]?account|adminsdk)[^/]*\.json | (?:auth|token)\.json | [^/]*accessKeys\.csv
      | \.?secrets/.* | \.(?:ssh|aws|gnupg)/.*
    )(?:\.(?:bak|backup|old|orig)|~)?$""",
    re.IGNORECASE | re.VERBOSE,
)
_GENERATED = re.compile(
    r"""(?:^|/)(?:
        [^/]*(?:[.-]lock\.(?:json|ya?ml|hcl)|\.lock(?:b|file)?) | npm-shrinkwrap\.json | go\.(?:work\.)?sum
      | Package\.resolved | pylock\.toml
      | [^/]*(?:[.-]min\.(?:[cm]?js|css)|\.(?:[cm]?js|css|ts)\.map|\.snap|\.pb\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?)
      | [^/]*\.(?:generated|gen)\.\w+ | [^/]*\.(?:g|freezed)\.dart | (?:node_modules|__generated__)/.*
    )$""",
    re.VERBOSE,
)
_OFFICE = {"docx": "wordprocessingml.document", "xlsx": "spreadsheetml.sheet", "pptx": "presentationml.presentation"}


def is_image(path: str) -> bool:
    return bool(_IMAGE.search(path))


def is_document(path: str) -> bool:
    """Made for people to open, and not source."""
    return bool(_DOCUMENT.search(path))


def is_secret(path: str) -> bool:
    return bool(_SECRET.search(path[-1000:]))


def is_generated(path: str) -> bool:
    return bool(_GENERATED.search(path))


def mime_of(name: str, content: bytes) -> str:
    """By its ending. Text goes as plain text, since `.ts` is also the ending of a video."""
    mime = _types().guess_type(f"/{name}")[0] or "application/octet-stream"
    return "text/plain" if is_text(content) and mime not in ("text/csv", "image/svg+xml") else mime


def is_text(content: bytes) -> bool:
    return not (b"\0" in content or content.startswith(b"%PDF-"))


def without_secrets(mask: Masker, content: bytes) -> bytes | None:
    """Masking would damage what is not text, so that is None if it holds one. An archive is read one level deep."""
    if is_text(content):
        return mask(content)
    for name, inner in chain([("", content)], _members(content)):
        if is_secret(name) or any(mask(text) != text for text in _as_texts(inner)):
            return None
    return content


def _as_texts(content: bytes) -> Iterator[str]:
    """In pieces that overlap, since no other thread runs while a pattern is matched."""
    content = content.replace(b"\0", b"")
    for start in range(0, len(content), _PIECE):
        # A line break keeps chance bytes from joining up into a secret's shape.
        yield content[start : start + _PIECE + _OVERLAP].decode(errors="replace").replace("\ufffd", "\n")


@cache
def _types() -> mimetypes.MimeTypes:
    """The same on every machine, with the endings that Python 3.11 lacks."""
    types = mimetypes.MimeTypes()
    types.encodings_map.clear()  # `a.csv.gz` is no table
    types.suffix_map.clear()
    types.add_type("image/webp", ".webp")
    for ending, kind in _OFFICE.items():
        types.add_type(f"application/vnd.openxmlformats-officedocument.{kind}", f".{ending}")
    return types


def _members(content: bytes) -> Iterator[tuple[str, bytes]]:
    """The names in a zip, tar or gzip file, and its first `MAX_UNPACKED` bytes."""
    import gzip
    import tarfile
    import zipfile

    with suppress(Exception):  # it is no archive, or a damaged one, and each library has errors of its own for that
        if content.startswith(b"PK"):
            room, archive = MAX_UNPACKED, zipfile.ZipFile(io.BytesIO(content))
            yield from ((name, b"") for name in archive.namelist())
            for each in archive.infolist()[:MAX_MEMBERS]:
                if room and each.compress_type == zipfile.ZIP_DEFLATED:  # the rarer kinds cannot be read to a limit
                    yield "", (inner := archive.open(each).read(room))
                    room -= len(inner)
            return
        if content.startswith(b"\x1f\x8b"):
            yield "", (content := gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_UNPACKED))
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
            yield from ((member.name, b"") for member in tar)
