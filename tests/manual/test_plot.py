"""bench/plot.py, which draws the manual's charts."""

import json
import runpy
import sys

import pytest
from blocks import ROOT

pytest.importorskip("matplotlib")

ROWS = {
    "shapes": {"case": "small: 32x32x32 c2c f32, batch 2048 on 1, forward", "ms": 3, "baseline_ms": 4},
    "cubes": {"case": "256x256x256 r2c f64 on 8, backward", "ms": 3, "baseline_ms": 4},
    "accuracy": {
        "case": "16x512 none,c2c f32 on 1, generated, forward",
        "length": 512,
        "error": 1e-7,
        "baseline_error": 0,
    },
}


def plot(suite, row, folder, monkeypatch):
    (folder / "rows.json").write_text(json.dumps([{**row, "device": "Card $x^$ <1>"}]))
    monkeypatch.setattr(sys, "argv", ["plot.py", suite, str(folder / "rows.json"), str(folder / "chart.svg")])
    return runpy.run_path(str(ROOT / "bench/plot.py"))["main"]()


@pytest.mark.parametrize("suite", ROWS)
def test_the_same_rows_give_the_same_chart(suite, tmp_path, monkeypatch):
    charts = set()
    for _ in range(2):
        assert plot(suite, ROWS[suite], tmp_path, monkeypatch) == 0
        charts.add((tmp_path / "chart.svg").read_text())
    (chart,) = charts
    assert "Card $x^$ &lt;1&gt;" in chart


def test_another_suites_rows_are_refused(tmp_path, monkeypatch, capsys):
    assert plot("cubes", ROWS["accuracy"], tmp_path, monkeypatch) == 2
    assert "--suite cubes" in capsys.readouterr().err and not (tmp_path / "chart.svg").exists()
