"""The tables."""

import contextlib
import sys
from statistics import geometric_mean, median

from results import DEVICES, OTHER_SIDES

_ROW = "{:<13} {:>10}  {:<20} {:<20} {:<20} {:>14}  {}"


def _time(seconds):
    if not seconds:
        return "-"
    middle = median(seconds)
    return f"{middle * 1e3:.2f} ms" if middle >= 1e-3 else f"{middle * 1e6:.2f} us"


def _spread(spread):
    return "{median:.3g} ({low:.3g}-{high:.3g})".format(**spread) if spread else "-"


@contextlib.contextmanager
def progress(words):
    """On a terminal, the line gives way to the case's row."""
    print(f"{words} ...", end="" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)
    yield
    print("\r\033[K" * sys.stderr.isatty(), end="", file=sys.stderr, flush=True)


def print_heading(settings, versions):
    peers = ", ".join(f"{name} {version or '(not installed)'}" for name, version in versions.items())
    print(f"From Python, against {peers}. Threads: {settings.threads}. Rounds: {settings.rounds}.")
    if settings.device:
        print(
            f"On {DEVICES[settings.arch]}, with the device {settings.device}. The side cpu is Thalweg's CPU back end."
        )
    print("Times are a step's medians. Ratios are paired within a round: the median, and the quartiles.")
    if settings.small:
        print("These sizes say nothing about speed.")
    print()
    print(_ROW.format("case", "async", *(f"{side} / async" for side in OTHER_SIDES[settings.arch]), "tasks", "result"))


def print_row(result, settings):
    gains = (_spread(result.gain_over(side)) for side in OTHER_SIDES[settings.arch])
    tasks = "{sync:g} -> {async:g}".format(**result.tasks) if "sync" in result.tasks else "-"
    verdict = "-" if not result.checks else "right" if result.is_correct else "WRONG"
    if result.tasks and (compiles := result.compiles.total()):
        verdict += f", with {compiles} compiles in the timed rounds"
    print(_ROW.format(result.name, _time(result.seconds["async"]), *gains, tasks, verdict), flush=True)


def print_means(workloads, settings):
    print()
    for side in OTHER_SIDES[settings.arch]:
        if gains := [gain["median"] for result in workloads if (gain := result.gain_over(side))]:
            print(f"{side} / async, the geometric mean of {len(gains)}: {geometric_mean(gains):.3g}")


def print_aims(workloads, settings):
    """Those of the CUDA back end."""

    def gains(side):
        return [gain["median"] for result in workloads if (gain := result.gain_over(side))]

    print()
    for name, values, summary, least in (
        ("chain, as a share of a copy's bandwidth", gains("copy"), min, 0.85),
        ("sync / async, the geometric mean", gains("sync"), geometric_mean, 1.9),
        ("taichi / async, the least", gains("taichi"), min, 1),
    ):
        verdict = "not judged" if settings.small or not values else "met" if summary(values) >= least else "missed"
        print(f"{name:<42} {f'{summary(values):.3g}' if values else '-':<6} at least {least:g}: {verdict}")


def print_shares(workloads, limits):
    print(
        f"\nShares of {limits.bytes / 1e9:.0f} GB/s of memory and {limits.operations / 1e9:.0f} GFLOP/s of arithmetic."
    )
    print("Over 100% of memory means that fusion, tiling or the caches saved some of the launches' traffic.")
    for result in workloads:
        print("{:<13} memory {memory:>5.0%}   arithmetic {arithmetic:>4.0%}".format(result.name, **result.shares))


def print_figures(results, settings):
    print()
    for result in results:
        for name, figure in result.figures.items():
            limit, target = figure["limit"], ""
            if limit is not None:
                verdict = "not judged" if settings.small else "met" if figure["median"] <= limit else "missed"
                target = f"at most {limit:g}: {verdict}"
            print(f"{result.name:<13} {name:<32} {_spread(figure):<28} {target}".rstrip())


def print_checks(results):
    print("\nChecks. A difference is the norm of that after two steps, over the result's norm.")
    for result in results:
        said = [
            f"{name}: {check['value']:.2g}" + ("" if check["holds"] else f" (WRONG: over {check['limit']:g})")
            for name, check in result.checks.items()
        ]
        if said := said + result.remarks:
            print(f"{result.name:<13} {'; '.join(said)}")
