"""The report's page, in headless Chromium."""

import shutil
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright
from support.benching import SMALL, table_of, tasks

import verijury

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "Chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    """Any error, dialog or request but that for the page fails the test."""

    @contextmanager
    def shown(table, **options):
        verijury.save_page(table, tmp_path / "page.html", **options)
        with browser.new_context(offline=True, viewport={"width": 1400, "height": 900}) as context:
            page, events = context.new_page(), []
            for kind in ("pageerror", "console", "dialog", "request"):
                page.on(kind, lambda event: events.append(getattr(event, "url", event)))
            page.goto(address := (tmp_path / "page.html").as_uri())
            yield page
            assert not page.evaluate(
                "/NaN|undefined|Infinity|\\[object/.test(document.querySelector('main').innerHTML)"
            )
            assert events == [address]

    return shown


def rows(page, selector):
    return [" ".join(text.split()) for text in page.locator(f"{selector} tbody tr").all_inner_texts()]


def test_each_section_has_the_figures(show, tmp_path):
    with show(table_of(tmp_path, SMALL)) as page:
        assert page.title() == "3 verifiers on 5 tasks · Verijury"
        assert rows(page, "#summary")[0] == "slow 5 3 2 1 0 0 2"
        assert rows(page, "#summary")[3].startswith("slow 15.0 5.00 3.00")
        assert rows(page, "#pairwise")[1] == "slow 0 2 0 1"
        assert rows(page, "#disagreements") == ["d false fast slow"]
        quantiles = page.get_by_role("img", name="quantile plot")
        expect(quantiles).to_contain_text("fast")
        page.locator("#plots").get_by_role("button", name="fast").click()
        page.get_by_label("Resource").select_option("memory")
        expect(quantiles).not_to_contain_text("fast")
        expect(quantiles).to_contain_text("Memory (MB)")
        expect(page.get_by_role("img", name="parallel coordinates")).to_contain_text("(s per point)")
        page.get_by_label("Up", exact=True).select_option(label="fast")
        assert "Both solve, and fast is faster 1" in rows(page, "#scatter")
        assert page.locator("#scatter .dots path").count() == 4
        with page.expect_download() as saving:
            page.locator("#scatter").get_by_text("Save as SVG").click()
        assert "CPU time of fast (s)" in ElementTree.parse(saving.value.path()).getroot().itertext()
        page.locator(".combination").first.click()
        assert {row[0] for row in rows(page, "#runs")} == {"c", "d"}


def test_runs_are_filtered_sorted_and_paged(show, tmp_path):
    lines = "\n".join(f"task{n},{n % 7 + 0.5},{'timeout' if n % 2 else n}" for n in range(100))
    with show(table_of(tmp_path, f"task,x,y\n{lines}")) as page:
        runs = page.locator("#runs")
        assert len(rows(page, "#runs")) == 30
        runs.get_by_role("button", name="CPU (s)").click()
        assert rows(page, "#runs")[0] == "task98 y solved correct 98.0"
        runs.get_by_role("button", name="Next").click()
        expect(runs.locator(".position")).to_have_text("31\u201360 of 200")
        runs.get_by_label("Verdict").select_option(label="timeout")
        runs.get_by_label("Search").fill("TASK9")
        expect(page.locator("#count")).to_have_text("6 runs")
        runs.get_by_label("Verifier").select_option(label="x")
        expect(runs).to_contain_text("Nothing matches.")


def test_real_runs_have_their_logs_and_two_versions_are_compared(show, tmp_path):
    tasks(tmp_path / "tasks", 2)
    for label in ("old", "new"):
        verijury.benchmark(tmp_path / "tasks", tmp_path / "s.db", use="cbmc", label=label, repeat=2)
    table = verijury.read_results(tmp_path / "s.db")
    with show(table, comparison=verijury.compare(table)) as page:
        expect(page.locator("#comparison")).to_contain_text("cbmc [old] → cbmc [new]")
        expect(page.locator("#summary")).to_contain_text("±")
        page.locator("#runs").get_by_role("button", name="log", exact=True).last.click()
        expect(page.locator("dialog pre")).to_contain_text("__VERIFIER_nondet_int() = 1234")


def test_names_stay_text(show, tmp_path):
    odd = "</script><!--<img src=x onerror=alert(1)>$data"
    table = table_of(tmp_path, SMALL.replace("\nd,", f"\n{odd},").replace("fast", "<b>").replace("slow", "__proto__"))
    with show(table, title=odd) as page:
        assert page.locator("h1").inner_text() == odd
        assert rows(page, "#disagreements") == [f"{odd} false <b> __proto__"]
        assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    "text",
    [
        "task,verifier,verdict\na,x,timeout",
        "task,x,y\na,1,0",
        "task,verifier,verdict,cpu_time\na,x,true,0\na,y,false,0",
        "task,verifier,expected,verdict,cpu_time\na,x,true,false,1\nb,y,true,true,\nc,z,true,true,1e6",
        "task," + ",".join(f"v{n}" for n in range(40)) + "\na," + ",".join(f"{n}.5" for n in range(40)),
    ],
    ids=["nothing solved", "no times", "no labels", "gaps", "many verifiers"],
)
def test_odd_tables_are_drawn(show, tmp_path, text):
    table = table_of(tmp_path, text)
    with show(table) as page:
        assert len(rows(page, "#runs")) == min(30, len(table.rows))
