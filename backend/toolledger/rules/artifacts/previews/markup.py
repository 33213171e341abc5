"""HTML and Markdown from a tool. This is the second barrier; the first is the sandboxed frame and its policy."""

import re
from collections import Counter
from html import unescape

import htpy as h
from bleach import Cleaner
from bleach.css_sanitizer import CSSSanitizer
from markdown_it import MarkdownIt
from markupsafe import Markup

from toolledger.rules.artifacts.previews.budget import Budget, visible
from toolledger.rules.artifacts.previews.code import code_view, lexer_for
from toolledger.rules.artifacts.previews.parts import folded, is_web_address, notice

MAX_MARKUP = 40_000
MAX_TAGS = 6000

_MAX_SEARCHED = 1 << 20
_MAX_OPEN_TAGS = 150
_MAX_GROWTH = 10
_MAX_REFERENCES = 300  # each could repeat one very long address
_TAGS = frozenset(
    "a abbr article aside b blockquote br button caption code dd del details div dl dt em figcaption figure footer "  # noqa: SIM905
    "h1 h2 h3 h4 h5 h6 header hr i ins kbd label li mark ol p pre s section small span strong sub summary sup "
    "table tbody td tfoot th thead time tr u ul".split()
)
_NEEDS_NO_END = frozenset({"br", "hr", "p", "li", "dd", "dt", "td", "th", "tr"})
_STYLES = frozenset(
    "align-items background-color border border-bottom border-collapse border-radius border-top color display "  # noqa: SIM905
    "flex flex-direction flex-wrap font-size font-style font-weight gap grid-template-columns justify-content "
    "line-height margin margin-bottom margin-top max-width padding text-align text-decoration width".split()
)
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)")
# Only for looks: the sanitiser removes these tags, but would leave their content behind as text.
_UNSEEN = re.compile(r"<(script|style|title|template)\b.*?(?:</\1\s*>|\Z)", re.IGNORECASE | re.DOTALL)
_ENTITY = re.compile(r"&#?\w{1,32};")
_SCRIPT = re.compile(r"<script\b", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\r?\n(.*?\n)---\r?\n", re.DOTALL)


def html_view(budget: Budget, source: str) -> h.Node:
    seen = _UNSEEN.sub("", source[:_MAX_SEARCHED])
    if len(seen) <= MAX_MARKUP:
        budget.omit("source character", len(source) - MAX_MARKUP)
    has_script = _SCRIPT.search(source, 0, _MAX_SEARCHED) is not None
    view = _rendered(budget, source, budget.clip(seen, MAX_MARKUP), "html")
    return [has_script and notice("This page has scripts, which a preview never runs."), view]


def markdown_view(budget: Budget, source: str) -> h.Node:
    return _rendered(budget, source, _as_html(budget.clip(source, MAX_MARKUP)), "markdown")


def markdown_fold(budget: Budget, source: str) -> h.Node:
    """For text that is only likely to be Markdown, which would turn `__init__.py` into `init.py`."""
    safe = _affordable(budget, source, _as_html(source)) if len(source) <= min(MAX_MARKUP, budget.characters) else None
    return safe and folded("As Markdown", h.div(".prose")[safe])


def _as_html(markdown: str) -> str:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
    if markdown.count("]") > _MAX_REFERENCES:
        parser.disable("reference")
    html: str = parser.render(_FRONT_MATTER.sub(r"```\n\1```\n", visible(markdown)))
    return html


def _affordable(budget: Budget, source: str, html: str) -> Markup | None:
    safe = _sanitised(html)
    fits = safe is not None and len(safe) <= _MAX_GROWTH * len(source) + 200 and budget.spend(safe.count("<") // 2)
    return safe if fits else None


def _rendered(budget: Budget, source: str, html: str, language: str) -> h.Node:
    safe = _affordable(budget, source, html)
    as_source = code_view(budget, source[:MAX_MARKUP], lexer_for(language=language))
    if safe is None:
        return [notice("This markup is too intricate to draw, so its source is shown."), as_source]
    return [h.div(class_=["prose", language])[safe], folded("Source", as_source)]


def _sanitised(html: str) -> Markup | None:
    """Inert HTML, or None for input that would cost the parser more than linear time."""
    if len(html) > 4 * MAX_MARKUP or not _is_shallow(html):
        return None
    cleaner = Cleaner(
        tags=_TAGS,
        attributes=_is_allowed,
        protocols={"http", "https"},
        strip=True,
        css_sanitizer=CSSSanitizer(allowed_css_properties=_STYLES, allowed_svg_properties=frozenset()),
    )
    clean = _ENTITY.sub(_spelled_if_hidden, cleaner.clean(visible(html)))
    # A link must not load its page inside the preview. In clean HTML, "<" occurs only at the start of a tag.
    return Markup(clean.replace("<a ", '<a target="_blank" rel="noopener noreferrer" '))


def _spelled_if_hidden(entity: re.Match[str]) -> str:
    character = unescape(entity[0])
    return entity[0] if visible(character) == character else visible(character)


def _is_shallow(html: str) -> bool:
    tags = _TAG.findall(html)
    still_open: Counter[str] = Counter()
    for closes, spelled in tags[:MAX_TAGS]:
        if (name := spelled.lower()) in _TAGS and name not in _NEEDS_NO_END:
            still_open[name] = max(0, still_open[name] + (-1 if closes else 1))
            if still_open.total() > _MAX_OPEN_TAGS:
                return False
    return len(tags) <= MAX_TAGS


def _is_allowed(tag: str, name: str, value: str) -> bool:
    if name == "href":
        return tag == "a" and is_web_address(value)
    if name == "style":
        return len(value) <= 1000 and value.count("(") <= 8 and not re.search(r"url|image|[\\\[{]", value, re.I)
    return name in ("title", "colspan", "rowspan", "start", "open")
