import base64
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure as Canvas

import fairpromote
from fairpromote.host.sections import Chart, Section, SectionTable, Series
from fairpromote.report.blocks import Page, section_part
from fairpromote.report.charts.gaps import gap_figure
from fairpromote.report.formats.html import ROOM, document
from tests.helpers import decision_policy, decisions, findings, score_policy, staff

SCRIPT = "<script>alert(1)</script>"
FORTY = [
    SCRIPT,
    '"><img src=x onerror=alert(1)>',
    "_$x^$",
    "Wide" * 20,
    *(f"Region {at}" for at in range(36)),
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module", params=["ab", FORTY], ids=["2 groups", "40 groups"])
def report(request):
    alternatives = [{"label": "stricter", "selection": {"cutoff": 0.7}}]
    return fairpromote.evaluate(
        score_policy(alternatives=alternatives, decide_on="estimate"), staff(2000, request.param)
    )


def opened(browser, path, html):
    """The page, and everything that it asked for or set off."""
    path.write_text(html, encoding="utf-8")
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
    page.on("dialog", lambda dialog: (events.append("dialog"), dialog.dismiss()))
    page.on("console", lambda message: events.append(message.text))
    page.goto(path.as_uri())
    return page, events


def test_the_page_in_a_browser(browser, report, tmp_path):
    page, events = opened(browser, tmp_path / "report.html", report.to_html())
    assert events == [(tmp_path / "report.html").as_uri()]
    assert "does not meet the policy" in page.locator(".headline").inner_text()
    assert {"The counts", "Scores", "Systems compared", "Provenance"} <= set(
        page.locator("h2").all_inner_texts()
    )
    assert any("trade-off" in caption for caption in page.locator("figcaption").all_inner_texts())
    assert report.to_dict()["provenance"]["data"]["sha256"] in page.inner_text("body")
    groups = {row["group"] for row in report.to_dict()["systems"][0]["groups"]}
    assert groups <= set(page.locator("tbody th").all_inner_texts())

    assert page.evaluate(
        "[...document.images].every(image => image.naturalWidth > 0 && image.alt.length > 20)"
    )
    assert page.get_by_role("columnheader").count() == page.locator("thead th").count()
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")

    for width, media in ((1280, "screen"), (360, "screen"), (688, "print")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, (width, media)
    assert page.pdf().startswith(b"%PDF")


def test_keys_and_options_are_set_as_code():
    assert "(<code>--explain</code>)" in fairpromote.evaluate(score_policy(), staff(2000)).to_html()


def test_the_axis_holds_every_interval_whole():
    report = fairpromote.evaluate(
        decision_policy(protected={"group": {"reference": "a"}}), decisions(a=(1, 20), b=(3, 80), c=(2, 5))
    )
    (figure,) = gap_figure(report.results.policy, report.results.gated.audit.findings)
    figure.draw(axes := Canvas().add_subplot())
    limits = [limit for found in findings(report) for limit in found["interval"]]
    assert max(limits) > 20
    assert axes.get_xlim()[0] < min(limits) < max(limits) < axes.get_xlim()[1]


def test_the_glossary_explains_only_what_the_page_uses():
    def glossary(**overrides):
        page = fairpromote.evaluate(
            decision_policy(**overrides), staff(600).assign(chosen=lambda t: t["promoted"])
        ).to_html()
        return page.split(">How to read this</h2>")[1].split("</section>")[0]

    assert not any(term in glossary() for term in ("pool", "control", "bottom line"))
    assert all(term in glossary(pools="team", controls=["skill"]) for term in ("pool", "control"))


def test_a_notebook_shows_the_page_without_taking_its_styles(browser, tmp_path):
    report = fairpromote.evaluate(score_policy(), staff(200, [SCRIPT, "b"]))
    page, events = opened(
        browser, tmp_path / "notebook.html", f"<meta charset=utf-8><h1>Cell</h1>{report._repr_html_()}"
    )
    assert page.frame_locator("iframe").get_by_role("rowheader", name=SCRIPT).count() >= 2
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).fontSize") == "32px"
    assert "dialog" not in events


@pytest.mark.parametrize("kind", ["line", "step", "bar", "scatter"])
def test_a_plugins_chart_keeps_its_names_as_text(kind):
    series = [Series("_$x^$", ["<b>", "c"], [1, None]), Series("other", ["c"], [2.5])]
    section = Section(
        "S",
        "",
        [SectionTable("", ("year", "n"), [(2016, np.float32(0.5))])],
        [Chart("C", kind, "x", "y", series)],
    )
    page = document("T", [Page("T", [section_part(section, ROOM)])])
    picture = ElementTree.fromstring(base64.b64decode(page.split("base64,")[1].split('"')[0]))
    assert {"_$x^$", "<b>", "other"} <= {
        text.text for text in picture.iter("{http://www.w3.org/2000/svg}text")
    }
    assert '<th scope="row">2016</th><td class="n">0.500</td>' in page
