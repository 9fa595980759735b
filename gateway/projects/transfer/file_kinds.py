"""What a file is, by its name and its content: a picture, a document, a secret, or a tool's output."""

import io
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from gateway.toolkit.masking import Masker

MAX_UNPACKED = 20 * 2**20
MAX_MEMBERS = 10_000

_IMAGE = re.compile(r"\.(png|jpe?g|gif|webp|svg|bmp|avif|heic|tiff?)$", re.IGNORECASE)
_DOCUMENT = re.compile(r"\.(pdf|[ct]sv|docx?|xlsx?|pptx?|od[tsp]|zip|t?gz|tar|mp[34]|webm|mov|wav)$", re.IGNORECASE)
_SECRET = re.compile(
    r"""(?:^|/)(?:
        \.env(?:\.(?!example$|sample$|template$)[^/]*)? | \.envrc | [._]netrc | \.pgpass | \.pypirc | \.git-credentials
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]*)? | ssh_host_\w+_key | kubeconfig | htpasswd | patchbay\.toml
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
_PICTURES = {
    rb"\x89PNG\r\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
}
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
    """A channel refuses a picture that is none, so the name is not believed there."""
    if picture := next((mime for start, mime in _PICTURES.items() if re.match(start, content, re.DOTALL)), None):
        return picture
    if office := _OFFICE.get(name.rpartition(".")[2].lower()):
        return f"application/vnd.openxmlformats-officedocument.{office}"
    guess, packing = mimetypes.guess_type(f"/{name}")
    if is_text(content):
        return guess if guess in ("text/csv", "text/markdown", "text/html", "image/svg+xml") else "text/plain"
    is_wrong = packing or not guess or guess.startswith("text/") or guess in _PICTURES.values()
    return "application/octet-stream" if is_wrong else str(guess)


def is_text(content: bytes) -> bool:
    return content.startswith((b"\xff\xfe", b"\xfe\xff")) or not (b"\0" in content or content.startswith(b"%PDF-"))


def holds_a_secret(mask: Masker, content: bytes) -> bool:
    """For what masking would damage. An archive is looked into, one level deep."""
    for name, inner in chain([("", content)], _members(content)):
        # Without its NULs, UTF-16 reads as text. A line break keeps chance bytes from joining up into a secret's shape.
        text = inner.replace(b"\0", b"").decode(errors="replace").replace("\ufffd", "\n")
        if is_secret(name) or mask(text) != text:
            return True
    return False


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
