"""Search, from a server and from a folder on disk."""

import pytest
from playwright.sync_api import expect

from tests.site.built import SITE


@pytest.mark.parametrize("where", ["server", "disk"])
def test_a_hit_has_an_excerpt_and_opens_at_its_passage(browser, origin, where):
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto(f"{origin if where == 'server' else f'{SITE.as_uri()}/'}search.html?q=homophily")
        hits = page.locator("#search-results li")
        expect(hits.first.locator("a")).to_have_text("Glossary › Homophily")
        hit = hits.filter(has=page.locator("a[href^='notebooks/2_interventions']")).first
        expect(hit.locator(".context mark").first).to_have_text("homophily", ignore_case=True)
        hit.locator("a").click()
        page.wait_for_load_state()
        page.evaluate("MathJax.startup.promise")
        expect(page.locator(":target")).to_contain_text("homophily", ignore_case=True)
        expect(page.locator(":target")).to_be_in_viewport(ratio=0.5)
        assert page.evaluate("scrollY") > 800


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("Bootstraps", "Glossary › Bootstrap"),
        ("regression to the mean", "Glossary › Regression to the mean"),
        ("exercise 2.3", "Exercise 2.3"),
        ("treatment_effect", "› treatment_effect"),
        ("araújo", "References › Araujo 2018"),
    ],
)
def test_the_best_hit_comes_first(phone, query, best):
    phone.goto(f"search.html?q={query}")
    expect(phone.locator("#search-results li a").first).to_contain_text(best)


@pytest.mark.parametrize("query", ["xylophone", "((", "<b>xylophone</b>"])
def test_a_search_in_vain_says_so(phone, query):
    phone.goto(f"search.html?q={query}")
    expect(phone.locator("#search-results")).to_contain_text("Nothing found")
