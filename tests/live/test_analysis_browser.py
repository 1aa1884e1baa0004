import zipfile

from playwright.sync_api import expect

from tests.live.steps import become_researcher, check_page


def test_subtypes_are_found_shown_and_downloaded_on_a_phone(server, page):
    become_researcher(page, server)
    page.goto(f"{server.url}/admin/game/cohort/")
    page.get_by_role("link", name="GSE1992").click()
    page.get_by_role("link", name="Find subtypes").click()
    page.get_by_label("Subtypes").fill("2")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("[data-finding]")).to_contain_text("2 subtypes", timeout=120_000)
    for picture in page.locator("figure img").all():
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    check_page(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download everything").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert len(archive.read("samples.csv").splitlines()) == 1 + 124

    page.get_by_role("button", name="Delete", exact=True).click()
    check_page(page)
    page.get_by_role("button", name="Keep it").click()
    page.reload()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("The analysis and its files were deleted.")).to_be_visible()
