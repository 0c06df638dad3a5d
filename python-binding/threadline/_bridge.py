"""How Rust is called: arguments go as JSON, and answers come back as JSON."""

import os
from collections.abc import Callable
from typing import TypeAlias, TypeVar

import msgspec

from .errors import InvalidRequestError
from .records import Finding

T = TypeVar("T")
StrPath: TypeAlias = str | os.PathLike[str]

_encoder = msgspec.json.Encoder(enc_hook=os.fspath)


def options(**named: object) -> dict[str, object]:
    """The keyword arguments that were given, under the names that JSON has for them."""
    return {_camel_case(name): value for name, value in named.items() if value is not None}


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


def encode(value: object) -> str:
    try:
        return _encoder.encode(value).decode()
    except (UnicodeEncodeError, TypeError) as error:
        remedy = "Pass text that is valid Unicode, of the type that the signature names."
        finding = Finding(
            code="invalid-argument", severity="error", path=None, offset=None, message=str(error), remedy=remedy
        )
        raise InvalidRequestError(finding) from error


def call(table: Callable[[str, str], bytes], method: str, answer: type[T], *arguments: object) -> T:
    return msgspec.json.decode(table(method, encode(arguments)), type=answer)
