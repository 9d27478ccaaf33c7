"""The HTML reports, in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import note, write

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
MARKUP = "</title></script><img src=x onerror=\"document.title='ran'\"> &amp; 'toner'"
ROWS = ".long tbody tr:visible"


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("chromium is not on PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET, chromium_sandbox=not is_root)


@pytest.fixture
def show(browser, tmp_path):
    """Open a command's output. The page may neither fetch anything nor trip its own policy."""
    trouble = []

    def opened(run, **options):
        path = write(tmp_path, {"report.html": run.out}) / "report.html"
        page = browser.new_page(**options)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.goto(path.as_uri())
        return page

    yield opened
    for context in browser.contexts:
        context.close()
    assert trouble == []


@pytest.fixture
def report(cli, cafe):
    return cli("eval", "gold.tsv", "--format", "html", cwd=cafe.path)


def test_the_filter_goes_by_words_and_by_outcome(cli, show, report):
    questions = cli("eval", "gold.tsv", "--format", "json").json["questions"]
    page = show(report)
    expect(page.locator(ROWS)).to_have_count(len(questions))
    page.get_by_label("Filter").fill("GALAO  diferenca")
    expect(page.locator(ROWS)).to_have_count(1)
    expect(page.locator(ROWS)).to_contain_text("diferença entre um galão")
    expect(page.locator("output")).to_have_text(f"1 of {len(questions)}")
    page.get_by_label("Outcome").select_option("refused")
    expect(page.locator(ROWS)).to_have_count(0)
    page.get_by_label("Filter").fill("")
    refused = [row["question"] for row in questions if not row["expected"] and row["verdict"] == "nothing"]
    expect(page.locator(f"{ROWS} td:first-child")).to_have_text(refused)


def test_hits_are_drawn_past_the_floor_and_guesses_short_of_it(cli, show, report):
    verdicts = [row["verdict"] for row in cli("eval", "gold.tsv", "--format", "json").json["questions"]]
    page = show(report)
    middles = "shapes => shapes.map(shape => shape.getBoundingClientRect()).map(box => box.x + box.width / 2)"
    floor = page.locator(".floor").evaluate_all(middles)[0]
    sides = ["hit" if x > floor else "guess" for x in page.locator("circle").evaluate_all(middles)]
    assert sorted(sides) == sorted(verdict for verdict in verdicts if verdict != "nothing")
    assert set(sides) == {"hit", "guess"}
    expect(page.locator(".curve")).to_have_count(3)


def test_it_fits_a_phone_and_follows_the_colour_scheme(show, report):
    backgrounds = []
    for scheme in ("light", "dark"):
        page = show(report, viewport={"width": 340, "height": 700}, color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds[0] != backgrounds[1]


def test_a_long_table_shows_a_part_and_filters_the_whole(cli, show, tmp_path):
    gold = "".join(f"toner number{n}x\tb/printer.md\n" for n in range(700))
    write(tmp_path, {"b/agent.txt": "", "b/printer.md": note("toner"), "gold.tsv": gold})
    run = cli("eval", tmp_path / "gold.tsv", "--format", "html")
    page = show(run)
    expect(page.locator(ROWS)).to_have_count(300)
    page.get_by_label("Filter").fill("number699x")
    expect(page.locator(ROWS)).to_have_count(1)
    page.get_by_label("Filter").fill("")
    page.locator(".more").click()
    expect(page.locator(ROWS)).to_have_count(700)
    expect(page.locator(".more")).to_be_hidden()


def test_users_text_stays_text(cli, show, repo):
    files = {"b/agent.txt": "", "b/a&lt;b.md": note("toner"), "b/other.md": note("paper")}
    repo.commit({**files, "gold.tsv": f"{MARKUP}\tb/a&lt;b.md\n"})
    repo.write({"b/other.md": note("paper", "toner", "<img src=x onerror>")})
    for command in (("eval", "gold.tsv"), ("gate",)):
        page = show(cli(*command, "--format", "html", cwd=repo.path))
        assert page.locator(f"{ROWS} td").first.text_content() == MARKUP
        assert page.locator(f"{ROWS} code").first.text_content() == "b/a&lt;b.md"
        assert page.locator("circle title").first.text_content().endswith(MARKUP)
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_the_gate_shows_before_and_after_and_who_is_to_blame(cli, show, repo):
    files = {
        "b/agent.txt": "",
        "b/one.md": note("toner", "ink"),
        "b/two.md": note("paper"),
        "b/six.md": note("tray"),
    }
    repo.commit({**files, "gold.tsv": "tray\tb/six.md\npaper\tb/two.md\ntoner\tb/one.md\n"})
    repo.write({"b/one.md": note("ink"), "gold.tsv": "tray\tb/six.md\ntoner\tb/one.md\nink\tb/one.md\n"})
    run = cli("gate", "--format", "html", cwd=repo.path)
    page = show(run)
    assert run.code == 1
    expect(page.locator("h1")).to_have_text("Gate failed")
    expect(page.locator("article").first).to_contain_text("b/one.md:3")
    expect(page.locator("article").first).to_contain_text("the key toner was removed")
    expect(page.locator(".ringed")).to_have_count(1)
    expect(page.locator(".curve.right")).to_have_count(2)
    expect(page.locator(f"{ROWS} td:nth-child(2)")).to_have_text(
        ["lost", "removed row", "new row", "unchanged"]
    )
    page.get_by_label("Outcome").select_option("lost")
    expect(page.locator(f"{ROWS} td:first-child")).to_have_text(["toner"])


def test_a_gate_that_compared_nothing_says_so(cli, show, repo):
    repo.write({"b/agent.txt": "", "b/one.md": note("toner")})
    expect(show(cli("gate", "--format", "html", cwd=repo.path)).locator("main")).to_contain_text(
        "Compared nothing"
    )


def test_the_health_page_has_a_trend_arrows_and_a_table_that_sorts(cli, show, cafe):
    start = cafe.git("rev-parse", "HEAD")
    cafe.commit({"bar/a&lt;b.md": note("gluten", "oven", "<img src=x onerror>")}, message=MARKUP)
    run = cli("health", "--since", start, "--format", "html", cwd=cafe.path)
    shares = [note["findable"] for note in cli("health", "--format", "json").json["notes"]]
    backgrounds = set()
    for width, scheme in ((340, "dark"), (340, "light"), (1200, "dark"), (1200, "light")):
        page = show(run, viewport={"width": width, "height": 700}, color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        for is_falling in (False, True):
            page.get_by_role("button", name="Findable").click()
            expected = [f"{share:.0%}" for share in sorted(shares, reverse=is_falling)]
            expect(page.locator(f"{ROWS} td:nth-child(2)")).to_have_text(expected)
    assert len(backgrounds) == 2
    before, after = page.get_by_label("Trend of probes").locator("circle").all()
    assert before.bounding_box()["y"] < after.bounding_box()["y"]
    assert after.text_content().endswith(MARKUP)
    assert any("to bar/a&lt;b.md: " in title for title in page.locator(".arc").all_text_contents())
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
