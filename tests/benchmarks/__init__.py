"""`make bench`. It prints figures and asserts none; docs/performance.md explains each."""

import time
from statistics import median


def report(measure, value, target=""):
    print(f"| {measure} | {value} | {target} |", flush=True)


def time_once(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def time_median(action, runs):
    return median(time_once(action) for _ in range(runs))
