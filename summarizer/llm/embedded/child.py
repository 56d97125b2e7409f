"""The process that runs llama.cpp. It prints its address, then lives as long as its parent.

Run as a script with a JSON object of llama.cpp parameters and the parent's process id.
"""

import json
import os
import sys
import threading
import time
from functools import reduce

PARENT_CHECK_SECONDS = 0.5


def main() -> None:
    answer = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # llama.cpp logs to both.
    threading.Thread(target=_exit_when_input_ends, daemon=True).start()

    import xllamacpp

    parameters = xllamacpp.CommonParams()
    for name, value in json.loads(sys.argv[1]).items():
        *groups, field = name.split(".")
        setattr(reduce(getattr, groups, parameters), field, value)
    server = xllamacpp.Server(parameters)
    print(server.listening_address, file=answer, flush=True)

    # The end of the input does not always show that the parent has died, because a process that
    # was forked from the parent holds the pipe open.
    while os.name != "posix" or os.getppid() == int(sys.argv[2]):
        time.sleep(PARENT_CHECK_SECONDS)
    os._exit(0)


def _exit_when_input_ends() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main()
