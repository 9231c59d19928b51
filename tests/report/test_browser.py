"""The page in a real browser, with no network."""

import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

import earnest
from earnest.simulate import simulate_community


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
    yield from opened(browser, written)


@pytest.fixture
def pooled_page(browser, tmp_path):
    sites = [simulate_community(holders=60, threshold=20, share=0.6, seed=n) for n in range(2)]
    earnest.analyse(earnest.load([each.community for each in sites]), draws=30, restarts=1).write(
        tmp_path
    )
    yield from opened(browser, tmp_path)


def opened(browser, written):
    page = browser.new_context(offline=True).new_page()
    complaints, address = [], (written / "report.html").as_uri()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: complaints.append(what))
    page.on("request", lambda request: request.url == address or complaints.append(request))
    page.goto(address)
    yield page
    page.context.close()
    assert not complaints


def gifts_shown(page):
    names = page.locator("#all-badges tbody th:visible").all_inner_texts()
    return [name.strip() for name in names if name.startswith("Gift")]


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


def test_one_search_covers_tested_and_untested_badges(page):
    assert gifts_shown(page) == ["Gift 100", "Gift 20", "Gift 9"]
    holders = page.locator("#all-badges").get_by_role("button", name="Holders")
    holders.click()
    holders.click()
    assert gifts_shown(page) == ["Gift 9", "Gift 20", "Gift 100"]

    search, rows = (
        page.get_by_label("Search all badges"),
        page.locator("#all-badges tbody tr:visible"),
    )
    search.fill("gift 2")
    assert page.locator("#every output").inner_text() == "1 of 4"
    assert "A compound rule" in rows.inner_text()
    assert re.search(r"\d+ then \d+", rows.inner_text())
    search.fill("onerror")
    assert "Changed behaviour" in rows.inner_text()
    search.fill("nothing like it")
    assert rows.count() == 0


def test_the_first_screen_is_the_memo_and_users_text_stays_text(page):
    memo = page.locator("#memo")
    assert memo.bounding_box()["y"] + memo.bounding_box()["height"] < page.viewport_size["height"]
    row = memo.locator(".group.change li").inner_text()
    for words in ('<img src=x onerror="alert(1)">$x^$', "cheaper", "Measured"):
        assert words in row
    assert "hours a month" in memo.inner_text()
    assert "not, alone, a reason to drop a badge" in page.locator("#overview").inner_text()
    assert page.locator("img, svg b, svg i, td b b, th b").count() == 0


def test_the_open_text_has_no_jargon(page):
    page.evaluate("document.querySelectorAll('code').forEach(each => each.remove())")
    assert not re.findall(r"(?i)placebo|holdout|HT\d", page.inner_text("main"))


def test_the_people_can_be_searched_and_sorted_from_the_keyboard(page, found):
    holders = page.locator("details.people").first
    holders.locator("summary").focus()
    page.keyboard.press("Enter")
    members = found.tested[0].members.filter(stage="holder").drop_nulls("probability")
    moved = members.filter(members["probability"] > 0.5)
    chance = dict(moved["user", "probability"].rows())
    names = holders.locator("tbody th").all_inner_texts()
    assert set(names) == set(chance)
    assert [chance[name] for name in names] == sorted(chance.values(), reverse=True)

    page.keyboard.press("Tab")
    page.keyboard.type(names[5])
    assert holders.locator("tbody th:visible").all_inner_texts() == [names[5]]
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.press("Backspace")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert holders.locator("tbody th:visible").all_inner_texts() == sorted(names)


def test_every_figure_has_a_text_alternative_and_every_link_a_target(page):
    labels = page.locator("svg").evaluate_all("all => all.map(svg => svg.ariaLabel)")
    assert len(labels) >= 9
    assert all(len(label) > 30 for label in labels)
    ids = page.locator("[id]").evaluate_all("all => all.map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert set(page.locator("a").evaluate_all("all => all.map(a => a.hash.slice(1))")) <= set(ids)


@pytest.mark.parametrize(
    "media",
    [
        {"color_scheme": "light"},
        {"color_scheme": "dark"},
        {"color_scheme": "dark", "forced_colors": "active"},
        {"color_scheme": "light", "forced_colors": "active"},
    ],
    ids=str,
)
def test_text_in_figures_and_beside_them_can_be_read_in_every_theme(page, media):
    page.emulate_media(**media)
    inks = page.evaluate(
        """[...document.querySelectorAll('svg text')].map(each => getComputedStyle(each).fill)
            .concat([...document.querySelectorAll('article p, figcaption, #memo a')]
                .map(each => getComputedStyle(each).color))"""
    )
    paper = luminance(
        page.evaluate("getComputedStyle(document.querySelector('article')).backgroundColor")
    )
    assert (paper < 0.1) == (media["color_scheme"] == "dark")
    for ink in map(luminance, set(inks)):
        assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5


def luminance(colour):
    """As WCAG defines it."""
    parts = (float(each) / 255 for each in re.findall(r"[\d.]+", colour)[:3])
    linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("which", ["page", "pooled_page"])
def test_nothing_overflows_or_shrinks_on_a_small_phone(request, which):
    page = request.getfixturevalue(which)
    assert page.locator("#memo li b").count() > 0
    page.set_viewport_size({"width": 320, "height": 800})
    unfold(page)
    overflowing = page.evaluate(
        """[...document.querySelectorAll('html, body *:not(svg *)')]
            .filter(each => each.getBoundingClientRect().right > 320.5
                || (each.clientWidth && each.scrollWidth > each.clientWidth + 1))
            .map(each => each.outerHTML.slice(0, 80))"""
    )
    assert overflowing == []
    sizes = page.locator("figure svg text").evaluate_all(
        """all => all.map(text =>
            parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a)"""
    )
    assert min(sizes) >= 10


def test_a_printout_is_whole_whatever_was_folded_or_searched_for(page):
    page.get_by_label("Search all badges").fill("gift 2")
    folded = page.locator("details:not([open])")
    before = folded.count()
    page.emulate_media(media="print", color_scheme="dark")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert before > 0 == folded.count()
    assert len(gifts_shown(page)) == 3
    assert luminance(page.evaluate("getComputedStyle(document.body).color")) < 0.1
    whole = page.locator("figure, .facts > div").evaluate_all(
        "all => all.map(each => getComputedStyle(each).display)"
    )
    assert set(whole) == {"inline-block"}
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert folded.count() == before
