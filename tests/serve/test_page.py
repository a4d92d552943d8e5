import json
import shutil

import documents
import pytest

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
TEXT = "🐔🐔 <img src=x onerror=alert(1)> The river rises in the hills. مرحبا"


@pytest.fixture
def page(server):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver, driver.chromium.launch(executable_path=BROWSER) as browser:
        page, faults = browser.new_page(viewport={"width": 375, "height": 700}), []
        page.on("request", lambda sent: server.url in sent.url or faults.append(sent.url))
        page.on("pageerror", faults.append)
        page.goto(server.url)
        yield page
        assert not faults
        assert not page.query_selector("main img")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_answer_is_marked_in_place_after_emoji(page, server, write):
    page.fill("#answer textarea", TEXT)
    page.fill("#answer [name=question]", "Where?")
    page.keyboard.press("Enter")
    expected = server.send("/v1/answer", {"question": "Where?", "context": TEXT, "top_k": 5})[1]
    for i, found in enumerate(expected["candidates"]):
        page.locator(".candidates button").nth(i).click()
        assert page.text_content("#answer mark") == found["answer"]
        assert page.text_content("#answer .passage") == TEXT

    page.set_input_files("#answer [type=file]", write("a.pdf", documents.pdf("The mill.")))
    page.wait_for_selector("#answer[aria-busy=false]")
    assert page.input_value("#answer textarea").strip() == "The mill."


def test_tags_by_keyboard_with_a_legend_and_downloads(page, server):
    page.focus("#answer-tab[aria-selected=true]")
    for key in ("ArrowRight", "Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.insert_text(TEXT)
    page.keyboard.press("Control+Enter")
    page.wait_for_selector(".legend mark")
    expected = server.send("/v1/tag", {"text": TEXT})[1]
    entities = [entity for sentence in expected["sentences"] for entity in sentence["entities"]]
    assert page.locator(".tagged mark").all_text_contents() == [
        entity["text"] for entity in entities
    ]
    assert page.get_attribute(".tagged mark", "title").endswith("%")
    with page.expect_download() as download:
        page.click("[name=json]")
    assert json.loads(download.value.path().read_text()) == expected
    with page.expect_download() as download:
        page.click("[name=conllu]")
    assert "\triver\t" in download.value.path().read_text()


def test_translation_offers_the_loaded_pairs(page, server):
    page.click("#translate-tab")
    page.select_option("select", label="English → French")
    page.fill("#translate [name=text]", "the river")
    page.click("#translate .go")
    page.wait_for_selector("#translate[aria-busy=false]")
    expected = server.send("/v1/translate", {"text": "the river", "target": "fr"})[1]["text"]
    assert page.input_value("[name=translation]") == expected
