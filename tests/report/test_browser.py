import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

import autoaug
from autoaug.policy.builtin import BUILTIN_METHODS
from autoaug.report.live import LivePage
from autoaug.runs.review import Confusion, Review, Suspect
from autoaug.runs.summary import Example, Progress
from tests.report.samples import finish, learned_dnd, start_run, trial

ATTACK = '"></title></pre><script>alert(1)</script><img id=injected src=missing.png onerror=alert(2)>'
LABELS = (ATTACK, "[red]", "=1+1", "$x$", "請求書の質問", "{{ 7 * 7 }}", "שלום", "W" * 100)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        # No name resolves, so the browser's own look-ups go nowhere either.
        arguments = [*QUIET, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        with playwright.chromium.launch(executable_path=chromium, args=arguments) as browser:
            yield browser


def test_hostile_text_stays_text_and_the_page_fits_a_phone(browser):
    # Without its content security policy, the page must be safe by its escaping alone.
    page = browser.new_page(bypass_csp=True)
    started = start_run(
        trials=30, failed={3}, failure=ATTACK, classes=LABELS, dataset=ATTACK, model=ATTACK, notes=(ATTACK,)
    )
    examples = tuple(
        Example(original=f"{label} is late", edited=f"{label} is {ATTACK}", operation="synonym", label=label)
        for label in LABELS
    )
    methods = {"searched": BUILTIN_METHODS["default"], "dnd": learned_dnd(), ATTACK: BUILTIN_METHODS["eda"]}
    started.write_file("logs/trials/policy-01.log", ATTACK.encode())
    review = Review(
        suspects=(Suspect(text=ATTACK, pair=ATTACK, label=ATTACK, suggested=ATTACK),),
        confusions=(Confusion(label=ATTACK, taken_for=LABELS[-1], rows=3, of=20),),
    )
    address = autoaug.write_report(finish(started, methods, examples, review).path).as_uri()
    requests, alarms = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: (alarms.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: alarms.append(message.text))
    page.goto(address)

    assert (requests, alarms) == ([address], [])
    assert page.locator("script, img, #injected").count() == 0
    assert page.title() == f"{ATTACK}: autoaug report"
    assert page.locator("#trial-policy-01 pre").text_content() == ATTACK
    assert page.locator("#suspects td p").all_inner_texts() == [ATTACK] * 2
    assert sorted(page.locator("#classes tbody th").all_inner_texts()) == sorted(LABELS)
    assert page.locator("#examples li ins").all_inner_texts() == [ATTACK] * len(LABELS)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width in (1200, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert [chart.bounding_box()["width"] > 280 for chart in page.locator("svg").all()] == [True] * 5


def test_the_live_page_follows_the_run_and_stays_as_its_report(browser):
    page, folder = browser.new_page(), start_run(trials=2)
    with closing(LivePage(folder, is_saved_at_end=True)) as live, folder.claimed():
        page.goto(live.url)
        folder.write_file("logs/trials/policy-03.log", b"Step 48 of 48")
        folder.append(trial("policy", 2, BUILTIN_METHODS["eda"], 0.99, {"copies": 3}))
        folder.write(Progress(done=4, total=9, running=("policy-04",)))
        page.get_by_text("4 of about 9 trials").wait_for()
        page.locator("#age", has_text=re.compile("[1-9]")).wait_for()  # It counts on between trials.
        keys = ["control-01", "policy-01", "policy-02", "policy-03", "policy-04"]
        assert page.locator("#trials td b").all_inner_texts() == keys
        assert page.locator("#policy h3 bdi").inner_text() == "policy-03"
        page.locator("#trial-policy-03 summary").click()
        finish(folder)
    page.get_by_text("Augmentation helps").wait_for()
    assert page.get_by_text("Step 48 of 48").is_visible()
    assert str(folder.report) in page.locator("#closed").inner_text()


def test_a_tab_keeps_what_it_had_when_the_process_is_killed(browser):
    page, folder = browser.new_page(), start_run(trials=2)
    watch = [sys.executable, "-m", "autoaug", "status", "--watch"]
    with folder.claimed(), subprocess.Popen(watch, stderr=subprocess.PIPE, text=True) as watcher:
        try:
            page.goto(next(line.split()[-1] for line in watcher.stderr if "http://" in line))
            assert page.locator("#closed").is_hidden()
        finally:
            watcher.kill()
        page.get_by_text("lost its connection").wait_for()
    assert page.locator("#trials details").count() == 3
