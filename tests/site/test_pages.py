"""Every page of the built site, as a reader on a phone meets it."""

from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from helpers.paths import CHAPTERS
from tests.site.built import PAGES, SITE, parsed


@pytest.mark.parametrize("name", PAGES)
def test_a_page_renders_its_formulas_and_fits_a_phone(phone, name):
    phone.goto(f"{name}.html")
    expect(phone.locator("html")).to_have_attribute("data-theme", "dark")
    expect(phone.locator("article .math:not(:has(mjx-container svg))")).to_have_count(0)
    assert phone.locator("[data-mjx-error]").count() == 0
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    # The theme scrolls the article's own box, where the page's width would not show it.
    assert phone.evaluate("document.querySelector('.bd-article-container').scrollWidth") <= 390


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere_and_images_are_described(name):
    path = SITE / f"{name}.html"
    for image in parsed(path).article("img"):
        assert " " in image.get("alt", ""), image["src"][:80]
    for element in parsed(path).select("a[href], img[src]"):
        link = urlsplit(element.get("href") or element["src"])
        if not link.scheme:
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            assert target.is_file(), link
            assert not link.fragment or parsed(target).find(id=unquote(link.fragment)), link


@pytest.mark.parametrize("stem", CHAPTERS)
def test_a_chapters_slider_moves_by_keyboard(phone, stem):
    phone.goto(f"notebooks/{stem}.html")
    slider = phone.locator(".frames").first
    first = slider.locator("img:visible").get_attribute("src")
    slider.locator("input").press("ArrowRight")
    assert slider.locator("img:visible").get_attribute("src") != first
    caption = slider.locator("img").nth(1).get_attribute("data-caption")
    expect(slider.locator("output")).to_have_text(caption)


def test_a_slider_agrees_with_its_picture_after_back(phone):
    phone.goto("notebooks/1_propagation.html")
    slider = phone.locator(".frames").first
    slider.locator("input").press("End")
    phone.goto("book/glossary.html")
    phone.go_back()
    frame = slider.locator("img").nth(int(slider.locator("input").input_value()))
    expect(frame).to_be_visible()
    expect(slider.locator("output")).to_have_text(frame.get_attribute("data-caption"))


def test_a_figure_is_enlarged_and_closed_by_keyboard(phone):
    phone.goto("notebooks/3_mobility.html")
    figure = phone.locator("button.enlarge").first
    figure.press("Enter")
    enlarged = phone.get_by_role("dialog", name="Enlarged figure").locator("img")
    assert enlarged.bounding_box()["width"] > 2 * figure.bounding_box()["width"]
    assert enlarged.get_attribute("alt") == figure.locator("img").get_attribute("alt")
    phone.keyboard.press("Escape")
    expect(enlarged).to_have_count(0)
    expect(figure).to_be_focused()


# For each table that scrolls: once at its far end, are a row's name and its last value in view?
SCROLL_TABLES = """tables => tables.flatMap(table => {
  const box = table.closest('.text_html, .pst-scrollable-table-container');
  if (box.scrollWidth <= box.clientWidth) return [];
  box.scrollLeft = box.scrollWidth;
  const row = table.querySelector('tbody tr'), view = box.getBoundingClientRect();
  const name = [...row.querySelectorAll('th')].at(-1) ?? row.cells[0];
  const end = name.getBoundingClientRect().right;
  return [box.scrollLeft > 0 && end > view.left + 10 && end < view.left + 0.65 * view.width];
})"""


@pytest.mark.parametrize("name", ["notebooks/2_interventions", "book/performance"])
def test_a_wide_table_keeps_its_row_names_when_scrolled(phone, name):
    phone.goto(f"{name}.html")
    expect(phone.locator(".row-name").first).to_be_attached()
    assert set(phone.locator("article table").evaluate_all(SCROLL_TABLES)) == {True}
