"""First program in a sandbox: opens the gateway's ports there, hands them out, and becomes the CLI.

It runs on the standard library alone, as `python3 -I -S launcher.py FD PORT,PORT MAX_TASKS FOLDER COMMAND...`.
"""

import _signal  # `signal` and `socket` import enum, which doubles this program's start-up time.
import _socket
import os
import resource
import sys


def hand_out_listeners(way_out: _socket.socket, ports: list[int]) -> None:
    listeners = [_socket.socket() for _ in ports]
    for listener, port in zip(listeners, ports):  # noqa: B905  The system's Python may be older than ours.
        listener.bind(("127.0.0.1", port))
        listener.listen(128)
    descriptors = b"".join(listener.fileno().to_bytes(4, sys.byteorder) for listener in listeners)
    way_out.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
    for each in (way_out, *listeners):
        each.close()


def main() -> None:
    hand_out_listeners(_socket.socket(fileno=int(sys.argv[1])), [int(port) for port in sys.argv[2].split(",")])
    ceiling = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    tasks = int(sys.argv[3]) if ceiling == resource.RLIM_INFINITY else min(int(sys.argv[3]), ceiling)
    resource.setrlimit(resource.RLIMIT_NPROC, (tasks, tasks))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with open("/proc/self/oom_score_adj", "w") as file:  # noqa: PTH123
        file.write("1000")  # If the machine runs out of memory, a worker goes before the database does.
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, and that survives exec.
        _signal.signal(number, _signal.SIG_DFL)
    with open("/given/variables", "rb") as variables:  # noqa: PTH123
        os.environb.update(each.partition(b"=")[::2] for each in variables.read().split(b"\0") if each)
    try:
        os.makedirs(sys.argv[4], exist_ok=True)  # noqa: PTH103
        os.chdir(sys.argv[4])
    except OSError as error:  # This branch has a file there. Only a worker that starts can change that.
        print(f"Starting in the top folder: {error}", file=sys.stderr)
    os.execv(sys.argv[5], sys.argv[5:])


if __name__ == "__main__":
    main()
