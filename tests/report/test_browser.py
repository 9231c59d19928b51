"""The page in a real browser, with no network."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, written):
    page = browser.new_context(offline=True).new_page()
    complaints, address = [], (written / "report.html").as_uri()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: complaints.append(what))
    page.on("request", lambda request: request.url == address or complaints.append(request))
    page.goto(address)
    yield page
    page.context.close()
    assert not complaints


def badges_shown(page):
    return [name.strip() for name in page.locator("#causes tbody th:visible").all_inner_texts()]


def test_sorting_and_search(page):
    assert badges_shown(page) == ["Gift 100", "Gift 20", "Gift 9"]
    holders = page.locator("#causes").get_by_role("button", name="Holders")
    holders.click()
    holders.click()
    assert badges_shown(page) == ["Gift 9", "Gift 20", "Gift 100"]

    search = page.get_by_label("Search these badges")
    search.fill("gift 2")
    assert badges_shown(page) == ["Gift 20"]
    assert page.locator("#untestable output").inner_text() == "1 of 3"
    search.fill("nothing like it")
    assert badges_shown(page) == []


def test_the_first_screen_gives_the_answer_and_users_text_stays_text(page):
    row = page.locator("#verdicts tbody tr")
    assert row.bounding_box()["y"] + row.bounding_box()["height"] < page.viewport_size["height"]
    for words in ('<img src=x onerror="alert(1)">$x^$', "Changed behaviour", "people", "Cheaper"):
        assert words in row.inner_text()
    assert "not, alone, a reason to drop a badge" in page.locator("#overview").inner_text()
    assert page.locator("img, svg b, svg i").count() == 0
    assert page.locator("svg text", has_text="User =<b>$who").count() == 3


def test_every_figure_has_a_text_alternative_and_its_own_ids(page):
    labels = page.locator("svg").evaluate_all("all => all.map(svg => svg.ariaLabel)")
    assert len(labels) >= 9
    assert all(len(label) > 30 for label in labels)
    ids = page.locator("[id]").evaluate_all("all => all.map(element => element.id)")
    assert len(ids) == len(set(ids))


def test_nothing_overflows_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    overflowing = page.evaluate(
        """[...document.querySelectorAll('html, body *:not(svg *)')]
            .filter(each => each.getBoundingClientRect().right > 390.5
                || (each.clientWidth && each.scrollWidth > each.clientWidth + 1))
            .map(each => each.outerHTML.slice(0, 80))"""
    )
    assert overflowing == []


def test_printing_unfolds_everything_for_a_while(page):
    folded = page.locator("details:not([open])")
    before = folded.count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert before > 0 == folded.count()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert folded.count() == before
