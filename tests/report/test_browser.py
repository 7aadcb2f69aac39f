import shutil

import pytest

import autoaug
from autoaug.policy.builtin import BUILTIN_METHODS
from autoaug.runs.summary import Example
from tests.report.samples import finish, learned_dnd, start_run

ATTACK = '"></title></pre><script>alert(1)</script><img id=injected src=missing.png onerror=alert(2)>'
LABELS = (ATTACK, "[red]", "=1+1", "$x$", "請求書の質問", "{{ 7 * 7 }}", "שלום", "W" * 100)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        # No name resolves, so the browser's own look-ups go nowhere either.
        arguments = [*QUIET, "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        # Without its content security policy, the page must be safe by its escaping alone.
        yield browser.new_page(bypass_csp=True)
        browser.close()


def test_hostile_text_stays_text_and_the_page_fits_a_phone(page):
    started = start_run(
        trials=30, failed={3}, failure=ATTACK, classes=LABELS, dataset=ATTACK, model=ATTACK, notes=(ATTACK,)
    )
    examples = tuple(
        Example(original=f"{label} is late", edited=f"{label} is {ATTACK}", operation="synonym", label=label)
        for label in LABELS
    )
    methods = {"searched": BUILTIN_METHODS["default"], "dnd": learned_dnd(), ATTACK: BUILTIN_METHODS["eda"]}
    address = autoaug.write_report(finish(started, methods, examples, loading_lines=(ATTACK,)).path).as_uri()
    requests, alarms = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: (alarms.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: alarms.append(message.text))
    page.goto(address)

    assert (requests, alarms) == ([address], [])
    assert page.locator("script, img, #injected").count() == 0
    assert page.title() == f"{ATTACK}: autoaug report"
    assert page.locator("pre").inner_text() == ATTACK
    assert sorted(page.locator("#classes tbody th").all_inner_texts()) == sorted(LABELS)
    assert page.locator("#examples li ins").all_inner_texts() == [ATTACK] * len(LABELS)
    for summary in page.locator("summary").all():
        summary.click()
    for width in (1200, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert [chart.bounding_box()["width"] > 280 for chart in page.locator("svg").all()] == [True] * 5
