"""`toolledger`, with a scanner that throws at the word "explode", and another patience with slow clients."""

import sys


def program(patience_seconds):
    return [sys.executable, __file__, str(patience_seconds)]


def main():
    from toolledger import cli
    from toolledger.rules.scanning.detectors import SecretDetector
    from toolledger.server import listening, protocol
    from toolledger.web import exchange

    sound_hits = SecretDetector.hits

    def hits(detector, view):
        if b"explode" in view:
            raise RuntimeError(f"cannot scan {view}")
        return sound_hits(detector, view)

    SecretDetector.hits = hits
    exchange.SILENCE_SECONDS = listening.UNREAD_SECONDS = protocol.HEAD_SECONDS = int(sys.argv.pop(1))
    cli.main()


if __name__ == "__main__":
    main()
