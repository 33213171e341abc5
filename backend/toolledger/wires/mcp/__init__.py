"""The Model Context Protocol, as far as recording needs it. Nothing here does I/O of its own.

`messages` reads and writes JSON-RPC. A call begins as a `ToolRequest` and ends with a `Completion`. A `CallTracker`
finds the call that a message is about: on the message's own `Channel`, or among the `OpenCalls` that have outlived
theirs. An `Interceptor` has a `Recorder` judge and record the calls, and amends their results. The tap, the stdio
wrapper, the SDK and our own server each put an interceptor between a client and its tools.
"""
