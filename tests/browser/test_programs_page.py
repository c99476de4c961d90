"""The Programs page."""

import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from blitd_client import Client
from tests.browser.looking import QUARTERS, WHITE, expect_colors, quartered
from tests.browser.snippets import RUNNERS, saved
from tests.support.javascript import js_project
from tests.support.service import run

__all__ = ["js_project"]

pytestmark = pytest.mark.browser

EVERY_KIND = '''def main(photo, stack, tex, weights, gain=0.5, tint=(1, 0.5, 1), n=2, flip=True,
         big=65536.0, pair=(65536, 65536)):
    """It's `odd` ${text}, with a \\\\ and "quotes"."""
    color = photo.rgb * weights[n] + stack.r / 4 + tex.sample(uv * 2).rgb * tint
    color *= min(big * big, 1) * min(pair.x * pair.y, 1)  # As ints, these wrap to 0.
    return (1 - color if flip else color) * gain  # "'''


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def editor(page):
    return page.get_by_role("textbox", name="Code")


def result(page):
    return page.get_by_alt_text("The program's result")


def shown(page):
    expect(page.locator(".result-frame[aria-busy]")).to_have_count(0)
    return np.array(Image.open(saved(page, "Save")))


def answer_to(page, part):
    """Waits for the answer to a batch that has this in its text."""
    return page.expect_response(lambda it: part in (it.request.post_data or ""))


def test_every_example_draws_something_with_an_empty_gallery(dashboard):
    page = dashboard
    go(page, "Programs")
    expect(result(page)).to_be_visible()
    example, pictures = page.get_by_label("Example"), set()
    names = example.locator("option").all_text_contents()
    for name in names[::-1]:
        with page.expect_response("**/v1/blits") as answer:
            example.select_option(name)
        assert answer.value.status == 200, answer.value.text()
        picture = shown(page)
        assert picture[..., :3].std(axis=(0, 1)).max() > 15, name
        pictures.add(picture.tobytes())
    assert len(pictures) == len(names)


def test_arguments_follow_the_code_and_a_slider_builds_nothing(dashboard, client, service):
    page = dashboard
    image = client.images.upload(quartered(60, 40), label="chosen")
    client.images.upload(quartered(2, 2), label="newer")
    expect(page.get_by_role("link", name="newer")).to_be_visible()
    page.clock.install()
    page.goto(f"{service.url}/#/programs/{image.id}")
    expect(result(page)).to_be_visible()
    page.get_by_label("Shown as").select_option("plain values")

    example, sent = editor(page).input_value(), []
    page.on("request", lambda it: sent.append(it.post_data or ""))
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3600)
    editor(page).clear()
    editor(page).press_sequentially("photo.rgb * gain")
    page.clock.resume()
    expect_colors(result(page), np.array(QUARTERS) / 2)
    texts = {json.loads(it)["commands"][-1]["code"] for it in sent if '"compute"' in it}
    assert texts - {example} == {"photo.rgb * gain"}

    # A whole number must still travel as a float.
    with answer_to(page, '"gain": 1') as answer:
        page.get_by_role("slider", name="gain").fill("1")
    assert "build;dur=0.000" in answer.value.headers["server-timing"]
    expect_colors(result(page), QUARTERS)
    page.get_by_role("spinbutton", name="gain").fill("4")
    page.keyboard.press("Enter")
    expect(page.get_by_role("slider", name="gain")).to_have_value("4")
    expect_colors(result(page), np.minimum(4 * np.array(QUARTERS), 255))

    with answer_to(page, '"width": 30'):
        page.get_by_label("Width").fill("30")
        page.keyboard.press("Enter")
    assert shown(page).shape == (20, 30, 4)

    image.write(np.full_like(image.read(), 25))
    expect_colors(result(page), [(100, 100, 100)] * 4)
    image.delete()
    expect(page.get_by_role("alert")).to_have_text("The image for photo is gone. Choose another.")


def test_a_mistake_is_marked_and_the_draft_is_kept(dashboard):
    page = dashboard
    page.refusals.append(422)
    go(page, "Programs")
    good = "def main(é=0.5):\n    return é + 0.456"
    editor(page).fill(good)
    expect_colors(result(page), [WHITE] * 4)
    page.get_by_role("slider", name="é").fill("0.25")

    bad = good.replace("0.456", "gian * 2")
    editor(page).fill(bad)
    expect(page.get_by_role("alert")).to_contain_text("Line 2, column 16 'gian' is neither")
    expect(page.locator("mark")).to_have_text("gian")
    expect(page.get_by_text("Last good result")).to_be_visible()
    expect(result(page)).to_be_visible()

    page.get_by_label("Example").select_option("Edges")
    page.get_by_label("Example").select_option("Julia set (edited)")
    go(page, "System")
    page.go_back()
    expect(editor(page)).to_have_value(bad)
    page.reload()
    expect(page.get_by_role("slider", name="é")).to_have_value("0.25")
    page.get_by_role("button", name="Line 2, column 16").click()
    page.keyboard.type("0.353")
    expect(editor(page)).to_have_value(bad.replace("gian", "0.353"))
    expect_colors(result(page), [WHITE] * 4)
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_text("Last good result")).to_be_hidden()


@pytest.mark.processes
def test_a_read_key_gets_the_same_picture_in_each_language(page, locked, js_project, tmp_path):
    (tmp_path / "node_modules").symlink_to(js_project / "node_modules")
    page.refusals.append(401)
    key = run("keys", "create", "programs", "--role", "read", "--data-dir", locked.data_dir)
    writer = run("keys", "create", "programs", "--data-dir", locked.data_dir)
    key = key.stdout.strip()
    with Client(locked.url, writer.stdout.strip()) as client:
        layers = np.arange(2 * 8 * 8, dtype=np.uint8).reshape(2, 8, 8, 1)
        client.images.upload(layers, label="layers").update(nodata=9)
        client.images.upload(quartered(60, 40), transfer="srgb", label="photo")
    page.goto(f"{locked.url}/#/programs")
    page.get_by_label("Key", exact=True).fill(key)
    page.keyboard.press("Enter")
    editor(page).fill(EVERY_KIND)
    page.get_by_label("stack", exact=True).select_option("layers")
    page.get_by_label("tex", exact=True).select_option("test picture")
    with answer_to(page, '"gain": 0.75') as answer:
        page.get_by_role("slider", name="gain").fill("0.75")
    assert answer.value.status == 200, answer.value.text()
    picture = shown(page)
    assert picture.shape == (40, 60, 4)
    assert picture[..., :3].std() > 15

    for language, runner in RUNNERS.items():
        page.get_by_role("radio", name=language).check()
        assert key not in page.content()
        (folder := tmp_path / language).mkdir()
        ran = runner(page, folder, BLITD_KEY=key)
        assert ran.returncode == 0, ran.stderr
        assert np.array_equal(Image.open(folder / "result.png"), picture), language
