"""Prints the timing model against measurements: python -m tests.validation [--plot FILE.svg]"""

import argparse
from pathlib import Path

from tests.validation import launches
from tests.validation.accesses import compare_accesses
from tests.validation.orders import compare_myriad
from tests.validation.plot import draw


def show(title, comparisons):
    print(f"\n{title:60}{'measured':>10}{'model':>10}{'error':>9}{'instructions':>14}")
    for each in comparisons:
        name = each.name + " (held out)" * each.is_held_out
        ratio = f"{each.instruction_error:+.0%}" if each.measured_instructions else ""
        print(f"  {name:58}{each.measured:>10,}{each.modelled:>10,}{each.error:>+9.1%}{ratio:>14}")
        yield each


def summarise(title, comparisons, has_families=False):
    worst = max(comparisons, key=lambda each: abs(each.error))
    text = (
        f"{title}: {len(comparisons)} launches, mean error {launches.mean_error(comparisons):.1%}"
    )
    text += f", worst {worst.error:+.0%} ({worst.name})"
    if counted := [each for each in comparisons if each.measured_instructions]:
        text += f"; instructions off by {launches.mean_instruction_error(counted):.1%}"
    if has_families:
        pairs, wrong = launches.clear_pairs(comparisons), launches.misordered(comparisons)
        text += f"; {len(pairs) - len(wrong)} of {len(pairs)} clear pairs in order"
    print(text)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.validation", description=__doc__)
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="write the docs' plot")
    parser.add_argument("--all", action="store_true", help="also the H200 launches used in tuning")
    options = parser.parse_args()

    vortex = list(show("Vortex, as cores x warps x lanes", launches.compare_vortex()))
    hopper = list(show("Hopper, as kernel(arguments) work-items/group", launches.compare_hopper()))
    held_out = list(show("Hopper, further kernels", launches.compare_hopper_held_out()))
    tuning = {}
    if options.all:
        tuning["Hopper, textbook kernels"] = launches.compare_hopper_textbook()
        tuning["Hopper, probes"] = launches.compare_hopper_probes()
    tuning = {title: list(show(title, comparisons)) for title, comparisons in tuning.items()}

    print()
    exact = [row["count"] == count for row, count in compare_accesses()]
    print(f"Banks and sectors: exact on {sum(exact)} of {len(exact)} accesses")
    summarise("Vortex", vortex)
    summarise("  seen while tuning", [each for each in vortex if not each.is_held_out])
    summarise("  held out", [each for each in vortex if each.is_held_out])
    summarise("Hopper", hopper, has_families=True)
    summarise("Hopper, held out", held_out, has_families=True)
    for title, comparisons in tuning.items():
        summarise(title, comparisons, has_families=True)
    for order in compare_myriad():
        print(f"Myriad: {order.claim}: {order.slower:,} / {order.faster:,} = {order.ratio:.2f}")
    if options.plot:
        panels = {
            "vortex-mini against SimX": (vortex, launches.VORTEX_LIMIT),
            "hopper against an H200": (hopper + held_out, launches.HOPPER_LIMIT),
        }
        options.plot.write_text(draw(panels))


main()
