"""The in-process vantage point for a tool that is a plain Python function."""

import asyncio
import inspect
import sys
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, TypeVar, cast, overload

import msgspec

from toolledger.common import clock, jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.sightings import Basis, Outcome, Vantage
from toolledger.rules.clients.results import as_result
from toolledger.sdk.courier import Courier
from toolledger.sdk.reporter import Reporter
from toolledger.wires.mcp.calls import Completion, ToolRequest, complete, new_execution_id
from toolledger.wires.mcp.messages import error_result

Function = TypeVar("Function", bound=Callable[..., Any])

_session_id: ContextVar[str | None] = ContextVar("toolledger_session_id", default=None)


class Denied(PermissionError):
    """A rule denied the call, so the function did not run. The message is fit to hand to the model."""


@contextmanager
def session(id: str) -> Iterator[None]:
    """The calls within the block belong to one conversation."""
    before = _session_id.set(id)
    try:
        yield
    finally:
        _session_id.reset(before)


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(
    *,
    name: str | None = None,
    server: str = "python",
    exclude: Collection[str] = (),
    url: str | None = None,
    token: str | None = None,
) -> Callable[[Function], Function]: ...
def tool(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    server: str = "python",
    exclude: Collection[str] = (),
    url: str | None = None,
    token: str | None = None,
) -> Function | Callable[[Function], Function]:
    """Have toolledger judge and record each call of a function, which raises `Denied` if a rule stops it.

    `server` names the group of tools that it belongs to. `exclude` names parameters that the model does not fill in,
    such as a framework's context. `url` and `token` are as for `record`.
    """

    def decorate(function: Function) -> Function:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{function.__name__} is a generator, and a tool's result is one value")
        signature, left_out = inspect.signature(function), {"self", "cls", *exclude}

        def request(args: tuple[Any, ...], kwargs: dict[str, Any]) -> ToolRequest:
            given = _by_name(signature, args, kwargs)
            arguments = {key: _as_json(value) for key, value in given.items() if key not in left_out}
            return _request(server, name or function.__name__, arguments)

        @wraps(function)
        def recorded(*args: Any, **kwargs: Any) -> Any:
            return _run(_reporter(url, token), request(args, kwargs), lambda: function(*args, **kwargs))

        @wraps(function)
        async def awaited(*args: Any, **kwargs: Any) -> Any:
            return await _await(_reporter(url, token), request(args, kwargs), lambda: function(*args, **kwargs))

        return cast(Function, awaited if inspect.iscoroutinefunction(function) else recorded)

    return decorate(function) if function else decorate


@cache
def _reporter(url: str | None, token: str | None) -> Reporter:
    return Reporter(Courier.from_environment(url, token), Vantage.IN_PROCESS, None)


def _run(reporter: Reporter, call: ToolRequest, function: Callable[[], Any]) -> Any:
    reporter.report_start(call)
    _begin(call)
    try:
        value = function()
    except BaseException as error:
        reporter.report_end(_raised(call, error))
        raise
    reporter.report_end(_returned(call, value))
    return value


async def _await(reporter: Reporter, call: ToolRequest, function: Callable[[], Awaitable[Any]]) -> Any:
    await reporter.start(call, None)
    _begin(call)
    try:
        value = await function()
    except BaseException as error:
        await reporter.record(_raised(call, error))
        raise
    await reporter.record(_returned(call, value))
    return value


def _by_name(signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    return signature.bind_partial(*args).arguments | kwargs


def _request(server: str, name: str, arguments: Json) -> ToolRequest:
    call = ToolRequest(id=new_execution_id(), server=server, tool=name, arguments=arguments, began=clock.timestamp())
    call.session_id = _session_id.get()
    if span := _innermost_span():  # the framework's span of this call then joins it
        call.trace_id, call.span_id = f"{span.trace_id:032x}", f"{span.span_id:016x}"
    return call


def _innermost_span() -> Any:
    """Its context. Only a program that uses these libraries has loaded them."""
    tracing, langchain = map(sys.modules.get, ("opentelemetry.trace", "openinference.instrumentation.langchain"))
    spans = [tracing.get_current_span()] if tracing else []
    # LangChain's instrumentation keeps its spans out of OpenTelemetry's context.
    if langchain and langchain.LangChainInstrumentor().is_instrumented_by_opentelemetry:
        spans.append(langchain.get_current_span())
    valid = (span for span in spans if span and span.get_span_context().is_valid)
    latest = max(valid, key=lambda span: getattr(span, "start_time", 0), default=None)
    return latest and latest.get_span_context()


def _begin(call: ToolRequest) -> None:
    if call.is_denied:
        raise Denied(call.denial)
    call.began = clock.timestamp()


def _returned(call: ToolRequest, value: object) -> Completion:
    result = as_result(_as_json(value))
    outcome = Outcome.FAILED if result.get("isError") is True else Outcome.SUCCEEDED
    return complete(call, outcome, Basis.RESULT, result, clock.timestamp())


def _raised(call: ToolRequest, error: BaseException) -> Completion:
    outcome = Outcome.CANCELLED if isinstance(error, asyncio.CancelledError | KeyboardInterrupt) else Outcome.FAILED
    text = ": ".join(filter(None, (type(error).__name__, str(error))))
    return complete(call, outcome, Basis.RESULT, error_result(text), clock.timestamp())


def _as_json(value: object) -> Json:
    """What JSON cannot hold is recorded as the name of its type."""
    try:
        return jsondoc.loads(msgspec.json.encode(value, enc_hook=_plain))
    except UnicodeError:
        return jsondoc.printable(value) if isinstance(value, str) else _named(value)
    except (TypeError, ValueError, RecursionError, BadInput):
        return _named(value)


def _plain(value: object) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    return value.__fspath__() if hasattr(value, "__fspath__") else _named(value)


def _named(value: object) -> str:
    return f"<{type(value).__name__}>"
