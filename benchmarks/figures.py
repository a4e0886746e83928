"""Taking and printing figures."""

import math
import time

import psutil

MB = 1_000_000


def timed(function, *arguments):
    """Milliseconds."""
    began = time.perf_counter()
    function(*arguments)
    return (time.perf_counter() - began) * 1000


def percentile(values, share):
    """By nearest rank."""
    return sorted(values)[math.ceil(len(values) * share / 100) - 1]


def spread(milliseconds):
    p50, p95, most = (percentile(milliseconds, share) for share in (50, 95, 100))
    return f"p50 {p50:,.2f} ms, p95 {p95:,.2f} ms, max {most:,.2f} ms (n={len(milliseconds):,})"


def cpu_seconds(*processes):
    """With that of their children that have ended, such as the host's calls to tmux."""
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def thread_switches(*processes):
    """Linux counts them for each thread."""
    return sum(sum(psutil.Process(thread.id).num_ctx_switches()) for each in processes for thread in each.threads())


def megabytes(*processes):
    """Resident memory. Pages that two of them share count twice."""
    return sum(process.memory_info().rss for process in processes) / MB


def show(what, figure, *, target="", met=None):
    verdict = f"  [{'met' if met else 'MISSED'}: {target}]" if target else ""
    print(f"  {what:<52} {figure}{verdict}", flush=True)


def show_growth(what, small, large, *, most):
    before, after = percentile(small, 50), percentile(large, 50)
    figure = f"p50 {before:,.1f} ms, then {after:,.1f} ms: {after / before:.2f}x"
    show(what, figure, target=f"at most {most}x", met=after / before <= most)
