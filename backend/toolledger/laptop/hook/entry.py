"""What the launcher runs. An agent waits for it at each tool call, so it imports only what is built into Python.

It talks to the relay through named pipes, as importing `socket` would take longer than all the rest. It writes a nonce
to the relay's door, and then its request to the pipe NONCE.request. The relay writes to NONCE.answer: an empty line
once it has taken the request on, and then the answer's line, which is empty if it has none.
"""

import posix
import select
import sys
import time

INPUT_SECONDS = 5
RELAY_TAKES_SECONDS = 1
RELAY_ANSWERS_SECONDS = 8
NO_OBJECTION = b"{}"
DOOR, REQUEST, ANSWER = "door", ".request", ".answer"
_CHUNK_BYTES = 65536
_PRIME = 2**61 - 1


def main(home: str, argv: list[str]) -> None:
    """Prints an answer and exits with 0, whatever happens: some clients deny a call whose hook fails."""
    try:
        answer = _answer(f"{home}/relays/{_relay_name()}", argv, read_input())
    except BaseException as error:
        answer = not_recorded(error)
    try:
        sys.stdout.buffer.write(answer + b"\n")
        sys.stdout.buffer.flush()
    finally:
        posix._exit(0)


def not_recorded(error: BaseException) -> bytes:
    print(f"toolledger: this hook was not recorded: {error}", file=sys.stderr, flush=True)
    return NO_OBJECTION


def read_input() -> bytes:
    chunks, deadline = list[bytes](), time.monotonic() + INPUT_SECONDS
    while (left := deadline - time.monotonic()) > 0 and select.select([0], [], [], left)[0]:
        if not (chunk := posix.read(0, _CHUNK_BYTES)):
            return b"".join(chunks)
        chunks.append(chunk)
    raise TimeoutError(f"standard input was still open after {INPUT_SECONDS} s")


def _relay_name() -> str:
    """A relay serves only hooks that would act as it does: on its machine, of its installation, with its proxies."""
    network = sorted(item for item in posix.environ.items() if b"_PROXY" in item[0].upper() or b"SSL_CERT" in item[0])
    traits = ascii([posix.uname().nodename, __file__, posix.stat(__file__).st_ctime_ns, network])
    return f"{int.from_bytes(traits.encode()) % _PRIME:x}"


def _answer(folder: str, argv: list[str], payload: bytes) -> bytes:
    nonce = posix.urandom(16).hex()
    try:
        if answer := _ask_relay(folder, nonce, b"%d %b\n%b" % (len(payload), " ".join(argv).encode(), payload)):
            return answer
    except OSError:
        pass

    import site

    site.main()  # the launcher starts Python without it
    from toolledger.laptop.hook.answering import answer_safely
    from toolledger.laptop.spool.detaching import start_detached

    answer = answer_safely(argv, payload, nonce)
    try:
        start_detached("toolledger.laptop.hook.relay", folder)
    except OSError:
        return answer  # the next hook tries again
    return answer


def _ask_relay(folder: str, nonce: str, request: bytes) -> bytes:
    door = posix.open(f"{folder}/{DOOR}", posix.O_WRONLY | posix.O_NONBLOCK)  # fails unless a relay reads it
    pipes: dict[str, int] = {}
    try:
        for path in (f"{folder}/{nonce}{REQUEST}", f"{folder}/{nonce}{ANSWER}"):
            posix.mkfifo(path, 0o600)
            pipes[path] = posix.open(path, posix.O_RDWR | posix.O_NONBLOCK)
        posix.write(door, f"{nonce}\n".encode())
        outgoing, incoming = pipes.values()
        return _exchange(door, outgoing, incoming, request)
    finally:
        for path, pipe in pipes.items():
            posix.close(pipe)
            posix.unlink(path)


def _exchange(door: int, outgoing: int, incoming: int, request: bytes) -> bytes:
    waiting, unsent, received, started = select.poll(), memoryview(request), b"", time.monotonic()
    for pipe, events in ((door, 0), (outgoing, select.POLLOUT), (incoming, select.POLLIN)):
        waiting.register(pipe, events)
    while received.count(b"\n") < 2:
        left = started + (RELAY_ANSWERS_SECONDS if received else RELAY_TAKES_SECONDS) - time.monotonic()
        ready = dict(waiting.poll(max(left, 0) * 1000))
        if incoming in ready:
            received += posix.read(incoming, _CHUNK_BYTES)
        elif not ready or door in ready:
            return b""  # the relay is stuck, or has ended
        elif not (unsent := unsent[posix.write(outgoing, unsent[:_CHUNK_BYTES]) :]):
            waiting.unregister(outgoing)
    return received.strip()
