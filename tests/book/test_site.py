"""The built site, opened from disk in Chromium and in Firefox. ``make test`` builds it first."""

import ast
import doctest
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml

from benchmarks.browser import DESKTOP_WIDTH, PHONE_WIDTH, SITE_DIRECTORY
from book.check import PHONE_COLUMN_PIXELS
from qlcore.plots.panels import MAX_CSS_PIXELS_PER_INCH, MIN_CSS_PIXELS_PER_INCH

ROOT = Path(__file__).parents[2]
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [TOC["root"], *(entry["file"] for part in TOC["parts"] for entry in part["chapters"])]
UNFOLD = "document.querySelectorAll('article details').forEach(e => e.open = true)"
FRAME = ".explorer [data-frame]:not([hidden])"
CLIPPED = """[...document.querySelectorAll('article *')].filter(e =>
    e.scrollWidth > e.clientWidth + 1 && e.clientWidth > 1 && e.checkVisibility()
    && getComputedStyle(e).overflowX !== 'visible'
    && !e.closest('svg, select, .copybtn, mjx-assistive-mml'))"""
HAS_HINT = "e.closest('.scroll-hint:not([hidden]) + *')"


def find_page_with(markup):
    paths = map(get_page_path, PAGES)
    return next(path for path in paths if markup in path.read_text(encoding="utf-8"))


class LinkParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.ids, self.targets = {""}, set()

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        self.ids.add(values.get("id"))
        self.targets |= {values[key] for key in ("href", "src") if values.get(key)}


@cache
def parse_links(path):
    parser = LinkParser()
    parser.feed(path.read_text(encoding="utf-8"))
    return parser


def get_page_path(name):
    return SITE_DIRECTORY / f"{name}.html"


def format_in_view_condition(selector):
    element = f"[...document.querySelectorAll({selector!r})].find(e => e.checkVisibility())"
    box = f"{element}?.getBoundingClientRect()"
    return f"{box}.top >= 0 && {box}.top < innerHeight && {box}.height > 0"


@pytest.mark.parametrize("name", PAGES)
def test_page_is_small_and_its_links_resolve(name):
    path = get_page_path(name)
    assert path.stat().st_size < 3e6
    for link in map(urlsplit, parse_links(path).targets):
        if not link.scheme:
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            assert target.is_file(), link
            assert not link.fragment or unquote(link.fragment) in parse_links(target).ids, link


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("width", "theme"), [(DESKTOP_WIDTH, "light"), (PHONE_WIDTH, "dark")])
def test_page_fits_and_its_controls_follow_the_keyboard(driver, name, width, theme):
    driver.open_page(get_page_path(name), width, theme)
    assert driver.evaluate_all("html", "e.dataset.theme") == [theme]
    assert not any(driver.evaluate_all(".tag_solution .cell_input", "e.checkVisibility()"))
    driver.evaluate(UNFOLD)
    assert all(driver.evaluate_all(".tag_solution .cell_input", "e.checkVisibility()"))
    assert driver.evaluate("document.documentElement.scrollWidth") <= width
    assert not driver.evaluate_all("article .math:not(:has(mjx-container)), mjx-merror")
    assert not driver.evaluate_all("mjx-container[tabindex]")
    assert not driver.evaluate_all("article img:not([alt]), article img[alt='']")
    assert set(driver.evaluate_all(".panels img", "getComputedStyle(e).padding")) <= {"0px"}
    if width == DESKTOP_WIDTH:
        wide = driver.evaluate_all("article pre", "e.scrollWidth > e.clientWidth && e.textContent")
        assert not [max(text.splitlines(), key=len) for text in wide if text]
        assert not driver.evaluate_all(".scroll-hint:not([hidden]) + p")
    else:
        check_panels_keep_their_scale(driver)
        check_clipped_content_has_a_hint(driver)
    check_controls_change_frames(driver)


def check_panels_keep_their_scale(driver):
    """``book/check.py`` measures the text in each panel, and counts on these widths."""
    sizes = driver.evaluate_all(".panels img", "[e.offsetWidth, +e.getAttribute('width')]")
    for width, full_width in sizes:
        if width:
            min_width = min(
                full_width * MIN_CSS_PIXELS_PER_INCH / MAX_CSS_PIXELS_PER_INCH, PHONE_COLUMN_PIXELS
            )
            assert width >= min_width - 1


def check_clipped_content_has_a_hint(driver):
    driver.evaluate("new Promise(resolve => setTimeout(() => requestAnimationFrame(resolve), 100))")
    assert driver.evaluate(f"{CLIPPED}.filter(e => !({HAS_HINT})).map(e => e.textContent)") == []


def check_controls_change_frames(driver):
    controls = ".explorer :is(input, select)"
    for index, start in enumerate(driver.evaluate_all(controls, "e.value")):
        explorer = f"document.querySelectorAll({controls!r})[{index}].closest('.explorer')"
        frame = f"{explorer}.querySelector({FRAME!r})"
        content = f"[{frame}.dataset.text, {frame}.innerHTML]"
        before = driver.evaluate(content)
        driver.press_key(controls, "End" if start == "0" else "Home", index)
        after = driver.evaluate(content)
        assert after != before, driver.evaluate_all(controls, "e.ariaLabel")[index]
        assert driver.evaluate(f"{explorer}.querySelector('[role=status]').textContent") == after[0]
        control = f"document.querySelectorAll({controls!r})[{index}]"
        driver.evaluate(f"({control}.value = {start}, showSelectedFrame({explorer}))")


def test_a_click_on_a_slider_changes_the_frame(driver):
    driver.open_page(find_page_with("<datalist>"))
    driver.press_key(".explorer input", "Home")  # The click lands on the middle of the track.
    before = driver.evaluate_all(FRAME, "e.dataset.frame")
    driver.click_element(".explorer input")
    assert driver.evaluate_all(FRAME, "e.dataset.frame") != before


@pytest.mark.parametrize(
    ("query", "chapter", "word"),
    [("Helstrom", "15_best_measurement", "Helstrom"), ("Soler", "", "Solèr")],
)
def test_search_leads_to_the_marked_word(driver, query, chapter, word):
    driver.open_page(get_page_path(TOC["root"]))
    driver.click_element(".bd-sidebar-primary .search-button__button")
    driver.set_text("#pst-search-dialog input", query)
    driver.press_key("#pst-search-dialog input", "Enter")
    result = f"#search-results a[href*='{chapter}.html?']:not([href*='#'])"
    driver.wait_until(f"document.querySelector({result!r})")
    driver.click_element(result)
    driver.wait_until(format_in_view_condition("article .highlighted"))
    assert word in driver.evaluate_all("article .highlighted")


def test_the_menu_opens_on_a_phone(driver):
    driver.open_page(get_page_path(TOC["root"]), PHONE_WIDTH)
    driver.click_element(".primary-toggle")
    link = "dialog .bd-docs-nav a[href*='02_subspaces']"
    driver.wait_until(f"document.querySelector({link!r})?.getBoundingClientRect().left >= 0")
    driver.click_element(link)
    driver.wait_until("document.title.includes('Subspaces')")


def test_the_contents_close_on_the_chosen_section(driver):
    driver.open_page(get_page_path("notebooks/02_subspaces"), PHONE_WIDTH)
    driver.click_element(".secondary-toggle")
    link = "dialog a[href='#take-aways']"
    driver.wait_until(
        f"document.querySelector({link!r})?.getBoundingClientRect().right <= {PHONE_WIDTH}"
    )
    driver.click_element(link)
    driver.wait_until(
        f"!document.querySelector('dialog[open]') && {format_in_view_condition('#take-aways h2')}"
    )


def test_the_focus_survives_the_sidebar_and_the_drawer(driver):
    is_focused = "document.activeElement.matches('.primary-toggle')"
    driver.open_page(get_page_path("notebooks/02_subspaces"))
    driver.press_key(".primary-toggle", "Enter")
    assert driver.evaluate(f"document.querySelector('.pst-sidebar-hidden') && {is_focused}")
    driver.open_page(get_page_path("notebooks/02_subspaces"), PHONE_WIDTH)
    driver.press_key(".primary-toggle", "Enter")
    driver.press_key("dialog[open] .bd-docs-nav a", "Escape")
    driver.wait_until(f"!document.querySelector('dialog[open]') && {is_focused}")


def test_the_download_button_has_a_focus_ring_and_saves_the_notebook(chromium_driver):
    name, page = "notebooks/02_subspaces", chromium_driver.page
    chromium_driver.open_page(get_page_path(name))
    button = page.get_by_label("Download this page")
    button.press("Shift")
    assert button.evaluate("e => getComputedStyle(e).outlineStyle") == "solid"
    button.press("Enter")
    with page.expect_download() as download:
        page.locator(".btn-download-source-button").press("Enter")
    assert download.value.suggested_filename == "02_subspaces.ipynb"
    assert download.value.path().read_bytes() == (ROOT / f"{name}.ipynb").read_bytes()


@pytest.mark.parametrize(
    ("query", "chapter"), [("Born rule", "04_born_rule"), ("contextuality", "05_why_probabilities")]
)
def test_search_ranks_the_chapter_on_the_subject_first(chromium_driver, query, chapter):
    chromium_driver.open_page(get_page_path("search"), query=f"?q={query}")
    chromium_driver.wait_for_element("#search-results li a")
    assert chapter in chromium_driver.evaluate_all("#search-results li a", "e.href")[0]


def test_an_explorers_controls_are_sticky_on_a_phone_in_landscape(chromium_driver):
    chromium_driver.open_page(find_page_with("<datalist>"))
    chromium_driver.page.set_viewport_size({"width": 844, "height": PHONE_WIDTH})
    positions = chromium_driver.evaluate_all(".explorer .controls", "getComputedStyle(e).position")
    assert set(positions) == {"sticky"}


@pytest.mark.parametrize(
    ("markup", "selector"),
    [
        ("output stream", ".output.stream pre"),
        ('<div class="math', "div.math"),
        ('class="dataframe"', "table.dataframe"),
    ],
)
def test_a_scroll_hint_shows_only_while_content_is_clipped(driver, markup, selector):
    driver.open_page(find_page_with(markup))
    element = f"document.querySelector({selector!r})"
    has_hint = f"(e => Boolean({HAS_HINT}))({element})"
    assert not driver.evaluate(has_hint)
    # Too narrow for any content, whatever the page holds today.
    driver.evaluate_all("article", "e.style.width = '90px'")
    driver.wait_until(has_hint)
    driver.evaluate_all("article", "e.style.width = ''")
    driver.wait_until(f"!{has_hint}")


def test_the_hint_for_a_clipped_formula_in_a_cell_precedes_the_table(driver):
    driver.open_page(find_page_with("Positive semidefinite."))
    formula = "document.querySelector('article td span.math')"
    driver.evaluate(f"{formula}.style.cssText = 'display: block; width: 1px; overflow-x: auto'")
    driver.evaluate("updateScrollHints()")
    assert driver.evaluate(f"(e => Boolean({HAS_HINT}))({formula})")
    assert not driver.evaluate_all("table .scroll-hint")


def test_a_table_aligns_headings_with_numbers(driver):
    driver.open_page(get_page_path("book/results"), PHONE_WIDTH)
    for tag in ("th", "td"):
        alignments = driver.evaluate_all(f"table {tag}.number", "getComputedStyle(e).textAlign")
        assert set(alignments) == {"right"}


def test_the_copy_button_gives_an_examples_code_alone(driver):
    driver.open_page(get_page_path("book/api"))
    driver.wait_until("document.querySelector('.copybtn')")
    # The button puts the text into a hidden field, and asks the browser to copy that.
    field = "document.querySelector('textarea')"
    driver.evaluate(f"void (document.execCommand = () => window.copied = {field}.value)")
    displayed = "e.parentElement.querySelector('pre').textContent"
    examples = driver.evaluate_all(
        ".doctest .copybtn", f"[{displayed}, (e.click(), window.copied)]"
    )
    assert len(examples) > 40
    for displayed, copied in examples:
        code = "".join(
            example.source for example in doctest.DocTestParser().get_examples(displayed)
        )
        assert ast.dump(ast.parse(copied)) == ast.dump(ast.parse(code))
