"""The tables."""

from statistics import median

_ROW = "{:<11} {:>10} {:>10} {:>10}  {:<22} {:<22} {:>14}  {}"


def _time(seconds):
    if not seconds:
        return "-"
    middle = median(seconds)
    return f"{middle * 1e3:.2f} ms" if middle >= 1e-3 else f"{middle * 1e6:.2f} us"


def _spread(spread):
    return "{median:.3g} ({low:.3g}-{high:.3g})".format(**spread) if spread else "-"


def print_heading(settings, peer):
    print(f"From Python, against {peer}. Threads: {settings.threads}. Rounds: {settings.rounds}.")
    print("Times are a step's medians. Ratios are paired within a round: the median, and the quartiles.")
    if settings.small:
        print("These sizes say nothing about speed.")
    print()
    print(_ROW.format("case", "async", "sync", "taichi", "sync / async", "taichi / async", "tasks", "result"))


def print_row(result):
    times = (_time(result.seconds.get(side)) for side in ("async", "sync", "taichi"))
    gains = (_spread(result.gain_over(side)) for side in ("sync", "taichi"))
    tasks = "{sync:g} -> {async:g}".format(**result.tasks) if result.tasks else "-"
    verdict = "-" if not result.checks else "right" if result.is_correct else "WRONG"
    if result.tasks and (compiles := result.compiles.total()):
        verdict += f", with {compiles} compiles in the timed rounds"
    print(_ROW.format(result.name, *times, *gains, tasks, verdict), flush=True)


def print_figures(results, settings):
    print()
    for result in results:
        for name, figure in result.figures.items():
            limit, target = figure["limit"], ""
            if limit is not None:
                verdict = "not judged" if settings.small else "met" if figure["median"] <= limit else "missed"
                target = f"at most {limit:g}: {verdict}"
            print(f"{result.name:<11} {name:<32} {_spread(figure):<28} {target}".rstrip())


def print_checks(results):
    print("\nChecks. A difference is the norm of that after two steps, over the result's norm.")
    for result in results:
        said = [
            f"{name}: {check['value']:.2g}" + ("" if check["holds"] else f" (WRONG: over {check['limit']:g})")
            for name, check in result.checks.items()
        ]
        if said:
            print(f"{result.name:<11} {'; '.join(said)}")
