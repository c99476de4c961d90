"""The Batch page."""

import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.looking import QUARTERS, expect_colors, quartered
from tests.browser.snippets import run_curl, saved
from tests.support.busy import device_kept_busy
from tests.support.client import as_file, blit, fill

pytestmark = pytest.mark.browser

COPY_OF_FILE = {
    "temps": {"out": {"format": "srgb_unorm8", "width": 2, "height": 2}},
    "commands": [blit("$file0", "$out")],
    "result": {"image": "$out", "as": "png"},
}


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def editor(page):
    return page.get_by_role("textbox", name="Batch")


def run(page):
    page.get_by_role("button", name="Run", exact=True).click()


def upload(page, client, label):
    image = client.images.upload(quartered(60, 40), transfer="srgb", label=label)
    expect(page.get_by_role("link", name=label)).to_be_visible()
    return image


def attach(page, name, content):
    file = {"name": name, "mimeType": "image/png", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_label("Attached files")).to_contain_text(name)


def test_every_recipe_runs_and_none_is_a_job_unasked(dashboard, client):
    page = dashboard
    upload(page, client, "source")
    go(page, "Batch")
    expect(page.get_by_alt_text("result")).to_be_visible()
    page.get_by_label("as a job").check()
    recipe = page.get_by_label("Recipe")
    for name in recipe.locator("option").all_text_contents()[::-1]:
        with page.expect_response("**/v1/blits") as answer:
            recipe.select_option(name)
        assert answer.value.status == 200, name
    assert list(client.jobs.list()) == []

    page.refusals.append(422)
    editor(page).fill(json.dumps({"commands": [fill("$none", [1])]}))
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("(command 0, dst.image)")


def test_typed_work_and_files_are_never_lost_nor_run_unasked(dashboard, client, service):
    page = dashboard
    first, second = upload(page, client, "first"), upload(page, client, "second")
    page.goto(f"{service.url}/#/batch/{first.id}")
    typed = json.dumps({"commands": [fill(first.id, "#000000")]})
    editor(page).fill(typed)
    attach(page, "other.png", as_file(quartered(4, 4)))
    attach(page, "kept.png", as_file(quartered(2, 2)))

    go(page, "System")
    page.go_back()
    expect(editor(page)).to_have_value(typed)
    page.get_by_label("Recipe").select_option("Thumbnail")
    expect(editor(page)).not_to_have_value(typed)
    page.get_by_label("Recipe").select_option("Mirrored tiles (edited)")
    expect(editor(page)).to_have_value(typed)
    page.get_by_label("Image", exact=True).select_option("second")
    expect(editor(page)).to_have_value(typed.replace(first.id, second.id))
    page.get_by_role("button", name="Detach other.png").click()
    expect(page.get_by_label("Attached files")).not_to_contain_text("other.png")

    page.reload()
    expect(editor(page)).to_have_value(typed.replace(first.id, second.id))
    expect(page.get_by_label("Attached files").get_by_role("listitem")).to_have_count(1)
    editor(page).fill(json.dumps(COPY_OF_FILE).replace("$file0", "$file1"))
    run(page)
    assert np.array_equal(Image.open(saved(page, "Save result.png")), quartered(2, 2))
    for image in (first, second):
        assert np.array_equal(image.read()[..., :3], quartered(60, 40))


def test_a_recipe_that_runs_unasked_sends_only_its_own_file(dashboard):
    page = dashboard
    go(page, "Batch")
    attach(page, "picture.png", as_file(quartered(2, 2)))
    attach(page, "notes.txt", b"no picture")
    page.get_by_label("Recipe").select_option("Thumbnail")
    assert Image.open(saved(page, "Save result.webp")).size == (512, 512)


def test_a_double_click_runs_a_batch_once(dashboard, client):
    page = dashboard
    counter = client.images.create("r_uint8", 2, 2, label="counter")
    expect(page.get_by_role("link", name="counter")).to_be_visible()
    side = {"image": counter.id}
    add = {"op": "compute", "code": "a + 1", "args": {"a": side}, "dst": side}
    go(page, "Batch")
    # The first recipe has not been tried on the integers, which it would refuse.
    expect(page.get_by_alt_text("result")).to_be_visible()
    editor(page).fill(json.dumps({"commands": [add]}))
    page.get_by_role("button", name="Run", exact=True).hover()
    # The answer arrives between the two halves, as that of a quick batch does.
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.get_by_text("device_ms")).to_be_visible()
    assert (counter.read() == 1).all()


def test_a_job_is_followed_to_its_end(dashboard, client, api):
    page = dashboard
    upload(page, client, "source")
    go(page, "Batch")
    page.get_by_label("Recipe").select_option("Thumbnail")
    expect(page.get_by_alt_text("result")).to_be_visible()
    page.get_by_label("as a job").check()
    outcome = page.get_by_role("main").get_by_role("status")
    with device_kept_busy(api):
        run(page)
        expect(outcome).to_contain_text("queued")
        page.get_by_role("button", name="Cancel").click()
        expect(outcome).to_contain_text("cancelled")
        run(page)
        expect(outcome).to_contain_text("queued")
        page.reload()
        expect(outcome).to_contain_text("queued")
    expect(outcome).to_contain_text("done")
    assert Image.open(saved(page, "Save result.webp")).size == (512, 512)

    unacquired = client.shared_surfaces.create("NV12", 2, 2)
    release = {"op": "release", "shared_surface": unacquired.id}
    editor(page).fill(json.dumps({"commands": [release]}))
    run(page)
    expect(outcome).to_contain_text("failed")
    expect(outcome.get_by_role("alert")).to_contain_text("not_acquired")


def test_several_results_are_shown(dashboard, client):
    page = dashboard
    image = client.images.upload(quartered(200, 200), transfer="srgb")
    results = {"look": {"image": image.id, "as": "png"}, "data": {"image": image.id, "as": "npy"}}
    go(page, "Batch")
    editor(page).fill(json.dumps({"results": results}))
    run(page)
    shown = page.get_by_alt_text("The result look")
    expect_colors(shown, QUARTERS, [(x, y) for y in (0.4, 0.6) for x in (0.4, 0.6)])
    assert np.array_equal(np.load(saved(page, "Save data.npy"))[..., :3], quartered(200, 200))
    page.get_by_text("Report", exact=True).click()
    expect(page.get_by_text('"placements"')).to_be_visible()


def test_the_curl_command_survives_a_shell_and_spares_the_last_good_file(dashboard, tmp_path):
    page = dashboard
    name = """it's "a", $(touch ran);type=`x` \\.png"""
    (tmp_path / name).write_bytes(as_file(quartered(2, 2)))
    temp = json.dumps("'; touch ran; '$(touch ran)\\")[1:-1]
    text = json.dumps(COPY_OF_FILE, indent=1).replace("out", temp)
    go(page, "Batch")
    attach(page, name, as_file(quartered(2, 2)))

    for format, fails in [("srgb_unorm8", False), ("none", True)]:
        editor(page).fill(text.replace("srgb_unorm8", format))
        ran = run_curl(page, tmp_path)
        assert bool(ran.returncode) == ("'none' is not a format" in ran.stderr) == fails, ran.stderr
        assert np.array_equal(Image.open(tmp_path / "result.png"), quartered(2, 2))
        assert {it.name for it in tmp_path.iterdir()} == {name, "result.png"}


def test_curl_tells_two_files_of_one_name_apart(dashboard, tmp_path):
    page, pictures = dashboard, [quartered(2, 2), quartered(4, 4)]
    go(page, "Batch")
    editor(page).fill(json.dumps({"result": {"image": "$file1", "as": "png"}}))
    for picture, name in zip(pictures, ["a.png", "file1-a.png"], strict=True):
        attach(page, "a.png", as_file(picture))
        (tmp_path / name).write_bytes(as_file(picture))
    expect(page.get_by_label("curl command")).to_contain_text("file1=")
    assert run_curl(page, tmp_path).returncode == 0
    assert np.array_equal(Image.open(tmp_path / "result.png"), pictures[1])
