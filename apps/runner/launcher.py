"""First program in a sandbox: opens the gateway's port there, hands it out, and becomes the CLI.

It runs on the standard library alone, as `python3 -I -S launcher.py FD PORT COMMAND...`.
"""

import _signal  # `signal` and `socket` import enum, which doubles this program's start-up time.
import _socket
import os
import sys


def main() -> None:
    way_out = _socket.socket(fileno=int(sys.argv[1]))
    listener = _socket.socket()
    listener.bind(("127.0.0.1", int(sys.argv[2])))
    listener.listen(128)
    descriptor = listener.fileno().to_bytes(4, sys.byteorder)
    way_out.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
    listener.close()
    way_out.close()
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, and that survives exec.
        _signal.signal(number, _signal.SIG_DFL)
    os.execv(sys.argv[3], sys.argv[3:])


if __name__ == "__main__":
    main()
