"""`python clock.py FILE ARGUMENTS`: the toolledger command, with a clock that follows the file's modified time."""

import os
import sys
import threading
import time

from toolledger.cli import main
from toolledger.common import clock


def _follow(file):
    while True:
        clock.advance(max(os.stat(file).st_mtime - clock.timestamp(), 0))
        time.sleep(0.005)


if __name__ == "__main__":
    file = sys.argv.pop(1)
    clock.advance(os.stat(file).st_mtime - clock.timestamp())
    threading.Thread(target=_follow, args=(file,), daemon=True).start()
    main()
