"""Read a TOML file into settings, with messages that say what to change."""

import difflib
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import inspect

from toolledger.common.errors import BadInput
from toolledger.common.settings import Section

SectionT = TypeVar("SectionT", bound=Section)


def read_toml(path: Path, section: type[SectionT]) -> SectionT:
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise BadInput(f"cannot read the config file {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text (at byte {error.start}); save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}") from error
    return settings_from(document, section, f"{path}: ")


def settings_from(document: object, section: type[SectionT], source: str = "") -> SectionT:
    try:
        return msgspec.convert(document, section)
    except msgspec.ValidationError as error:
        mistakes = list(_misspellings(document, inspect.type_info(section), "")) or [str(error).replace("`$.", "`")]
        raise BadInput(source + "; ".join(mistakes)) from error
    except UnicodeEncodeError as error:
        raise BadInput(f"{source}a value holds half of a surrogate pair, which is not text") from error


def _misspellings(value: object, expected: inspect.Type, key: str) -> Iterator[str]:
    match expected, value:
        case inspect.StructType(fields=fields), dict(table):
            known = {field.encode_name: field.type for field in fields}
            prefix = key and f"{key}."
            for name, item in table.items():
                if name in known:
                    yield from _misspellings(item, known[name], prefix + name)
                else:
                    yield f"unknown key `{prefix}{name}`: {_advice(name, known, prefix)}"
        case inspect.DictType(value_type=item_type), dict(table):
            for name, item in table.items():
                yield from _misspellings(item, item_type, f"{key}.{name}")
        case inspect.CollectionType(item_type=item_type), list(items):
            for index, item in enumerate(items):
                yield from _misspellings(item, item_type, f"{key}[{index}]")
        case inspect.UnionType(types=types), _:
            for option in types:
                yield from _misspellings(value, option, key)
        case inspect.Metadata(type=annotated), _:
            yield from _misspellings(value, annotated, key)
        case inspect.EnumType() | inspect.LiteralType() as choice, str(word):
            choices = [str(one) for one in (choice.cls if isinstance(choice, inspect.EnumType) else choice.values)]
            if word not in choices:
                yield f"`{key}` cannot be `{word}`: {_advice(word, choices)}"


def _advice(word: str, choices: Iterable[str], prefix: str = "") -> str:
    nearest = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    return f"did you mean `{prefix}{nearest[0]}`?" if nearest else f"choose from {', '.join(choices)}"
