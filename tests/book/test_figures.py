import io

import pandas as pd
import pytest
from drawn import GUIDE, absent
from matplotlib.ticker import PercentFormatter
from pypdf import PdfReader

from roughlib.book import (
    band,
    images,
    mark_chance,
    mark_published,
    panels,
    to_csv,
)
from roughlib.evaluation.intervals import Interval

DATA = to_csv(pd.DataFrame({"k": [20, 60], "precision": [0.25, 0.5]}))


def in_percent(axes):
    axes.yaxis.set_major_formatter(PercentFormatter(1))


@pytest.mark.parametrize(
    ("draw", "lacking"),
    [
        (lambda axes: None, []),
        (lambda axes: mark_published(axes, 60, 0.626), [0.626]),
        (lambda axes: mark_chance(axes, 0.015), [0.015]),
        (lambda axes: mark_chance(axes, 40, vertical=True), [40]),
        (lambda axes: band(axes, [20, 60], [Interval(0.25, 0.1, 0.5)] * 2), [0.1]),
        (lambda axes: axes.errorbar([20], [0.5], yerr=0.25), [0.75]),
        (lambda axes: axes.scatter([30], [0.5]), [30]),
        (lambda axes: axes.bar([20], [0.7]), [0.7]),
        (lambda axes: axes.plot([1, 2], [3, 4], gid=GUIDE), []),
        (lambda axes: axes.bar([20], [0.15], bottom=0.35), []),
        (in_percent, [25, 50]),
    ],
)
def test_what_the_data_lacks_is_found(draw, lacking):
    figure, axes = panels()
    axes.plot([20, 60], [0.25, 0.5])
    draw(axes)
    assert absent(figure, DATA) == lacking


def test_places_along_an_axis_of_names_are_not_results():
    figure, axes = panels()
    axes.plot([0.25, 0.5], [0.9, 2.1])
    axes.set_yticks([1, 2], ["UBCF", 1996])
    assert absent(figure, DATA) == []


def test_bars_by_name_are_checked_even_against_no_data():
    figure, axes = panels()
    axes.barh(["UBCF", "CBCF"], [0.25, 0.5])
    assert absent(figure, DATA) == []
    assert absent(figure, to_csv(pd.DataFrame())) == [0.25, 0.5]


def test_vector_files_are_the_same_on_every_run_and_hold_no_bitmap():
    def files():
        figure, axes = panels(height=1)
        axes.plot([1, 2], marker="o")
        return images.vectors(figure)

    first = files()
    assert first == files()
    (page,) = PdfReader(io.BytesIO(images.unpack(first["pdf"]))).pages
    assert not page.images
    assert {font.get_object()["/Subtype"] for font in page["/Resources"]["/Font"].values()} == {
        "/Type0"
    }
