"""Forms, with every control disabled."""

import htpy as h

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member
from toolledger.rules.artifacts.previews.budget import Budget
from toolledger.rules.artifacts.previews.cards import MAX_ENTRIES
from toolledger.rules.artifacts.previews.parts import empty, first_field, heading, needed_objects

_MAX_OPTIONS = 100


def form(budget: Budget, body: Json) -> h.Node:
    given = needed_objects(body, "fields", "name", "label")
    head = heading(budget, body)
    fields = [_field(budget, field) for field in budget.take(given, "field", nodes=4, limit=MAX_ENTRIES)]
    return [head, h.div(".form")[fields] if given else empty("No fields")]


def _field(budget: Budget, field: Json) -> h.Element:
    kind = field.get("type")
    name = h.span[first_field(budget, field, "label", "name"), field.get("required") is True and h.b[" *"]]
    if array(field, "options"):
        return h.fieldset[h.legend[name], _options(budget, field)]
    if kind == "checkbox":
        return _choice("checkbox", name, field.get("default") is True)
    shown = budget.field(field, "default", 4000)
    hint = None if shown else budget.field(field, "placeholder") or None
    if kind == "textarea" or "\n" in shown:
        return h.label[name, h.textarea(disabled=True, placeholder=hint, rows="3")[shown]]
    # A browser blanks a number or date input whose value it cannot read.
    return h.label[name, h.input(type="text", disabled=True, placeholder=hint, value=shown)]


def _options(budget: Budget, field: Json) -> h.Node:
    """All are listed: a disabled menu cannot be opened, and shows its first option as chosen."""
    options, default = field["options"], field.get("default")
    takes_several = type(default) is list or field.get("type") in ("checkbox", "multiselect")
    chosen = default[:_MAX_OPTIONS] if type(default) is list else [] if default is None else [default]
    choices = []
    for index, option in enumerate(budget.take(options, "option", nodes=2, limit=_MAX_OPTIONS)):
        if not (label := first_field(budget, option, "label", "value")):
            budget.account_for(options, index)
            label = budget.text(option)
        is_chosen = option in chosen or (member(option, "value") is not None and option["value"] in chosen)
        choices.append(_choice("checkbox" if takes_several else "radio", label, is_chosen))
    return choices


def _choice(kind: str, label: h.Node, is_chosen: bool) -> h.Element:
    return h.label(".check")[h.input(type=kind, disabled=True, checked=is_chosen), label]
