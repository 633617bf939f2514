import csv
import io
import re
import xml.etree.ElementTree as ET

import pytest

from simtlab.sweeps.exports import make_sweep
from simtlab.sweeps.results import summarise


def ran(cycles, failure=None):
    counters, causes = {"bank_conflicts": 0}, {"issue": cycles}
    return {"cycles": cycles, "counters": counters, "failure": failure, "causes": causes}


def sweep_of(*pairs):
    return make_sweep("k", [({"X": value}, each) for value, each in pairs], 0, True)


def test_only_points_that_passed_are_ranked():
    sweep = sweep_of(
        (0, {"error": "no"}), (1, ran(5, "wrong")), (2, ran(30)), (3, ran(20)), (4, ran(20))
    )
    ranked = [(point.parameters["X"], point.rank) for point in sweep.ranked()]
    assert ranked == [(3, 1), (4, 1), (2, 3), (1, None), (0, None)]
    assert sweep_of((1, ran(5, "wrong"))).best is None


def test_an_axis_that_changes_nothing_is_named():
    grid = [({"N": n, "TYPO": typo}, ran(10 * n)) for n in (1, 2) for typo in (1, 2)]
    assert summarise(make_sweep("k", grid, 0, True)).endswith("count changed with TYPO.")
    assert summarise(sweep_of((1, ran(5)), (2, {"error": "no"}))) == "1 passed, 1 invalid."


def test_the_csv_has_cycles_by_cause():
    text = sweep_of((1, ran(5)), (2, {"error": "no"})).to_csv()
    assert [row["cycles_issue"] for row in csv.DictReader(io.StringIO(text))] == ["5", ""]


def test_no_cell_is_a_formula():
    texts = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "a;=1", 'a,"b"\r=1']
    sweep = sweep_of((-4, ran(1)), *((text, {"error": text}) for text in texts))
    rows = list(csv.DictReader(io.StringIO(sweep.to_csv())))
    expected = ["'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "'=1", "a;'=1", r'a,"b"\r=1']
    assert [row["X"] for row in rows] == ["-4", *expected]
    assert [row["error"] for row in rows] == ["", *expected]


def test_the_page_is_offline_and_keeps_text_as_text():
    markup = '<script src="x">$name'
    page = sweep_of((markup, ran(9)), ("b", ran(5, markup)), ("c", {"error": markup})).to_html()
    assert not re.search(r'<script|<link|<img|src="|https?:|url\(', page)
    assert "&lt;script src=&quot;x&quot;&gt;$name" in page


@pytest.mark.parametrize("cycles", [(400, 300, 200), (10**6, 10**4, 100)])
def test_the_plot_places_points_to_scale(cycles):
    page = sweep_of((16, ran(cycles[2])), (4, ran(cycles[0])), (8, ran(cycles[1]))).to_html()
    plot = ET.fromstring(re.search("<svg.*</svg>", page)[0])
    dots = [dot for dot in plot.iter("circle") if dot.get("class") != "best"]
    (_, top), (_, middle), (_, bottom) = sorted(
        (float(d.get("cx")), float(d.get("cy"))) for d in dots
    )
    assert top < middle == pytest.approx((top + bottom) / 2, abs=0.11)
    assert ("log scale" in page) == (cycles[0] == 10**6)


def test_the_page_names_the_setup_and_every_winner():
    grid = [({"X": x}, ran(cycles)) for x, cycles in ((1, 20), (2, 30), (3, 20))]
    page = make_sweep("k", grid, 0, True, ["machine hopper", "cores=1"]).to_html()
    assert "2 tie for fastest, in <b>20</b> modelled cycles: <b>X=1</b>; <b>X=3</b>" in page
    assert "All have machine hopper, cores=1." in page
