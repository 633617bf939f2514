"""Prints the timing model against measurements: python -m tests.validation [SET ...]"""

import argparse
from pathlib import Path

from tests.validation import launches
from tests.validation.accesses import compare_accesses
from tests.validation.orders import compare_myriad
from tests.validation.plot import draw

SETS = ["vortex", *launches.GPU_SETS, "h100"]
FIGURES = {"warp_instructions": "instructions", "registers": "registers", "loads": "loads"}


def compare(name):
    if name == "vortex":
        return launches.compare_vortex()
    return (
        launches.compare_gpu("tuned", machine=name)
        if name == "h100"
        else launches.compare_gpu(name)
    )


def show(name):
    headings = "".join(f"{heading:>14}" for heading in FIGURES.values())
    print(f"\n{name:66}{'measured':>10}{'model':>10}{'error':>9}{headings}")
    for each in compare(name):
        errors = map(each.error_in, FIGURES)
        others = "".join(" " * 14 if error is None else f"{error:>+14.0%}" for error in errors)
        print(
            f"  {each.name:64}{each.measured:>10,}{each.modelled:>10,}{each.error:>+9.1%}{others}",
            flush=True,
        )
        yield each


def summarise(title, comparisons):
    worst = max(comparisons, key=lambda each: abs(each.error))
    pairs, wrong = launches.clear_pairs(comparisons), launches.misordered(comparisons)
    parts = [
        f"{len(comparisons)} launches, mean error {launches.mean_error(comparisons):.1%}",
        f"worst {worst.error:+.0%} ({worst.name})",
        f"{len(pairs) - len(wrong)} of {len(pairs)} clear pairs in order",
    ]
    for figure, heading in FIGURES.items():
        if (error := launches.mean_error(comparisons, figure)) is not None:
            parts.append(f"{heading} off by {error:.1%}")
    print(f"{title}: {'; '.join(parts)}")


def summarise_spaces(comparisons):
    for family in dict.fromkeys(each.family for each in comparisons):
        members = [each for each in comparisons if each.family == family]
        if family in launches.TUNING_SPACES:
            error, regret = launches.mean_error(members), launches.regret(members)
            print(
                f"  {family}: mean error {error:.1%}; the model's best is {regret:.1%} off the best"
            )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.validation", description=__doc__)
    parser.add_argument(
        "sets", nargs="*", metavar="SET", help=f"of {', '.join(SETS)}; all by default"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="write the docs' plot")
    options = parser.parse_args()
    if unknown := set(options.sets) - set(SETS):
        parser.error(f"there is no set {min(unknown)!r}")

    results = {name: list(show(name)) for name in options.sets or SETS}
    print()
    exact = [row["count"] == count for row, count in compare_accesses()]
    print(f"Banks and sectors: exact on {sum(exact)} of {len(exact)} accesses")
    for name, comparisons in results.items():
        summarise(name, comparisons)
        if name in ("tuned", "h100", "spaces", "unseen"):
            summarise_spaces(comparisons)
    for order in compare_myriad():
        print(f"Myriad: {order.claim}: {order.slower:,} / {order.faster:,} = {order.ratio:.2f}")
    if options.plot:
        hopper = [each for name in launches.GPU_SETS for each in results.get(name, [])]
        panels = {
            "vortex-mini against SimX": results.get("vortex"),
            "hopper against an H200": hopper,
        }
        options.plot.write_text(
            draw({title: (rows, 0.15) for title, rows in panels.items() if rows})
        )


main()
