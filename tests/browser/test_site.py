"""The site that `make book` built, as a reader meets it."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.support import DESKTOP, PAGES, PHONE, ready, settle, visit
from tools.book import chapters

WITH_SLIDERS = [name for name in PAGES if "course.slider(" in chapters.source(name)]
OTHER_PAGES = ["search.html?q=stability", "source/goodsim.losses.html"]
LAYOUT = Path(__file__).with_name("layout.js")
FIRST_LOAD = 2_000_000  # bytes, with no compression

UNFOLD = "document.querySelectorAll('article details').forEach(details => details.open = true)"
# Without the glyphs of its formulas, which are most of a page and slow axe down many times.
SERIOUS = """async () => {
  const glyphs = [...document.querySelectorAll("mjx-math, mjx-assistive-mml")];
  const kept = glyphs.map(part => [...part.childNodes]);
  glyphs.forEach(part => part.replaceChildren());
  const {violations} = await axe.run("article.bd-article", {resultTypes: ["violations"]});
  glyphs.forEach((part, index) => part.replaceChildren(...kept[index]));
  return violations.filter(violation => ["serious", "critical"].includes(violation.impact))
    .map(({id, nodes}) => `${id} (${nodes.length}): ${nodes[0].html} ${nodes[0].failureSummary}`);
}"""


def set_font(page, pixels):
    """Change the browser's own font size, as its settings do."""
    sizes = {"fontSizes": {"standard": pixels}}
    page.context.new_cdp_session(page).send("Page.setFontSizes", sizes)
    expect(page.locator("html")).to_have_css("font-size", f"{pixels}px")


def assert_sliders_work_by_keyboard_and_suit_a_thumb(page, name):
    sliders = page.locator("figure:has(figcaption) .goodsim-slider").all()
    assert len(sliders) == chapters.source(name).count("course.slider(")
    for slider in sliders:
        control, seen = slider.get_by_role("slider"), []
        assert control.bounding_box()["height"] >= 44
        control.press("Home")
        for frame in slider.locator("img").all():
            expect(frame).to_be_visible()
            expect(frame).not_to_have_js_property("naturalWidth", 0)
            assert slider.locator("img:visible").count() == 1
            value = frame.get_attribute("data-value")
            assert control.get_attribute("aria-valuetext") == value
            assert slider.locator(".goodsim-slider-value").inner_text() == value
            seen.append(frame.get_attribute("src"))
            control.press("ArrowRight")
        assert len(set(seen)) > 1


@pytest.mark.parametrize("path", [*(f"chapters/{name}.html" for name in PAGES), *OTHER_PAGES])
def test_a_page_is_light_whole_legible_and_accessible(page, site, axe, path):
    faults, requests = [], []
    page.on("request", lambda request: requests.append(request))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("response", lambda response: response.status < 400 or faults.append(response.url))
    page.goto(f"{site}/{path}")
    ready(page)
    settle(page)
    loaded = sum(int(request.response().headers["content-length"]) for request in requests)
    print(f"First load: {loaded:,} bytes")
    if loaded > FIRST_LOAD:
        faults.append(f"the first load is {loaded:,} bytes")
    page.add_script_tag(path=LAYOUT)
    page.add_script_tag(path=axe)
    for size, font, theme in [(DESKTOP, 24, "light"), (PHONE, 16, "dark")]:
        page.set_viewport_size(size)
        set_font(page, font)
        page.emulate_media(color_scheme=theme)
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        page.evaluate(UNFOLD)
        settle(page)
        found = page.evaluate("layoutFaults()") + page.evaluate(SERIOUS)
        faults += [f"{size['width']} px, {theme}: {fault}" for fault in found]
        if size is PHONE and Path(path).stem in WITH_SLIDERS:
            assert_sliders_work_by_keyboard_and_suit_a_thumb(page, Path(path).stem)
    assert not faults, "\n".join(faults)


def test_harder_formulas_than_the_books_are_broken_or_reported(page, site):
    terms = " + ".join(rf"\frac{{a_{k}}}{{n}}" for k in range(14))
    formulas = [
        rf"\Pr\left( {terms} \le t \,\middle|\, S \right) \le \delta",
        rf"\max\Bigl\{{ x^-, {terms}, -1 \Bigr\}} = \lVert {terms} \rVert_2",
        rf"\begin{{aligned}} f &= {terms} && \text{{by (1)}} \\[2pt] &\le 1 \end{{aligned}}",
        rf"\sqrt{{ z + {terms} }}",
    ]
    page.set_viewport_size(PHONE)
    visit(page, site, "notation")
    add = r"""async formulas => {
      const box = document.querySelector("article").appendChild(document.createElement("div"));
      box.innerHTML = formulas.map(tex => `<div class="math">\\[${tex}\\]</div>`).join("");
      await typeset(box);
      fitFormulas(box);
    }"""
    page.evaluate(add, formulas)
    page.add_script_tag(path=LAYOUT)
    settle(page)
    (fault,) = page.evaluate("layoutFaults()")
    assert fault.startswith("cut off: z+")  # a root cannot be cut, so it scrolls, with a cue


def test_the_cue_follows_the_scrolling(page, site):
    page.set_viewport_size(PHONE)
    visit(page, site, "01-risk")
    box = page.locator("pre.more-right:visible").first.element_handle()
    box.evaluate("box => box.scrollTo(box.scrollWidth, 0)")
    page.wait_for_function("box => box.matches('.more-left:not(.more-right)')", arg=box)


def test_a_phone_reader_finds_their_way(page, site):
    page.set_viewport_size(PHONE)
    visit(page, site, "welcome")
    link = page.locator(".bd-sidenav a[href*='01-risk']")
    expect(link).not_to_be_in_viewport()
    page.locator("button.primary-toggle:visible").click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("Risk, loss")
    ready(page)
    page.locator("button.secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Exercises").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#exercises > h2")).to_be_in_viewport()
    back = page.get_by_role("link", name="Back to top")
    place, bar = back.bounding_box(), page.locator(".bd-header-article").bounding_box()
    assert place["y"] + place["height"] <= bar["y"] + bar["height"]  # so it covers no text
    back.click()
    expect(page.locator("article h1")).to_be_in_viewport()


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_the_front_page_says_it_all_in_one_screen(page, site, size):
    page.set_viewport_size(size)
    visit(page, site, "welcome")
    front = page.locator(".front")
    for text in ("proved in full", "To learn", "To teach", "With data", "No person has reviewed"):
        expect(front.get_by_text(text)).to_be_in_viewport(ratio=1)
    expect(front.get_by_role("slider")).to_be_in_viewport(ratio=1)


def test_solutions_and_answers_are_folded_without_scripts_and_do_not_print(browser, site):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{site}/chapters/01-risk.html")
        expect(page.locator(":is(.solution, .answer) p:visible")).to_have_count(0)
        page.emulate_media(media="print")
        expect(page.locator(":is(.solution, .answer):visible")).to_have_count(0)
        page.emulate_media(media="screen")
        for box in (page.locator(".solution").first, page.locator(".question .answer").first):
            box.locator("summary").first.press("Enter")
            expect(box.locator("p").first).to_be_visible()


def test_a_notebook_downloads(page, site):
    visit(page, site, "01-risk")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as a notebook").click()
    text = download.value.path().read_text(encoding="utf-8")
    assert download.value.suggested_filename == "01-risk.ipynb"
    assert "**Exercise 1.1" in text
    assert "**Solution.**" not in text


def test_a_reference_is_previewed_on_hover_and_on_focus(page, site):
    visit(page, site, "03-landmarks")
    preview = page.get_by_role("tooltip")
    page.locator("article a[href$='02-goodness.html#def-goodness']:visible").first.hover()
    expect(preview).to_contain_text("Definition 2.1")
    expect(preview).to_be_in_viewport(ratio=1)
    expect(preview.locator("div.math mjx-math").first).to_be_visible()
    page.mouse.move(0, 0)
    expect(preview).to_have_count(0)
    page.keyboard.press("Tab")
    equation = page.locator("a.reference[href^='#equation-']:visible").first
    equation.focus()
    expect(preview.locator(".eqno")).to_have_text(equation.inner_text())
    page.keyboard.press("Escape")
    expect(preview).to_have_count(0)


def test_a_theorem_leads_to_its_test_and_back(page, site):
    visit(page, site, "01-risk", "#thm-hoeffding")
    links = page.locator("#thm-hoeffding .claim-links")
    expect(page.locator("#thm-hoeffding > .admonition-title")).to_be_in_viewport()
    links.locator("summary").click()
    links.locator("li a").first.click()
    test = page.locator(":target")
    expect(test).to_be_in_viewport()
    test.get_by_role("link", name="thm-hoeffding").click()
    links.get_by_role("link", name="source").click()
    expect(page.locator(":target")).to_contain_text("def hoeffding(")


def test_search_opens_from_any_page(page, site):
    page.goto(f"{site}/index.html")
    page.get_by_role("button", name="Search").locator("visible=true").first.click()
    page.keyboard.type("Theorem 2")
    page.keyboard.press("Enter")
    page.locator("#search-results a").first.click()
    expect(page.locator(":target")).to_have_id("thm-robust")


def test_search_puts_the_statement_first(page, site):
    wanted = {
        "Theorem 3.1": "Theorem 3.1 (",
        "thm 10.1": "Theorem 10.1 (",
        "Theorem 2": "#thm-robust",
        "the paper's Theorem 3": "#thm-robust-gap",
        "definition 1": "#def-goodness",
        "symmetrization": "#defined-symmetrisation",
        "clopper-pearson": "#thm-holdout",
        "Exercise 4.2": "Exercise 4.2",
        "gs.bounds_for": "goodsim.bounds_for",
    }
    for query, start_or_anchor in wanted.items():
        page.goto(f"{site}/search.html?q={query}")
        ready(page)
        results = page.locator("#search-results")
        first = results.locator("a").first
        title, address = first.inner_text(), first.get_attribute("href")
        assert title.startswith(start_or_anchor) or address.endswith(start_or_anchor), query
        assert not re.search(r"\\[a-zA-Z(\[]", results.inner_text()), query
    page.goto(f"{site}/search.html?q=<b>qqqq</b>")
    expect(page.get_by_role("status")).to_have_text("Nothing was found for “<b>qqqq</b>”.")
