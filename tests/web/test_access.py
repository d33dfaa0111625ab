"""Signing in, trouble, users' text, and the keyboard."""

import re

import pytest
from selenium.webdriver.common.keys import Keys

from harness import queue, table, wait_for

MARKUP = "<img src=x onerror=window.ran=1><b>bold</b>&amp;"


def test_a_token_is_kept_for_the_tab_until_it_is_revoked(cluster, visit):
    cluster.up()
    page = visit("queues", signed_in=False)
    page.expected_failures = ["401"]
    for wrong in ["令牌", "1.wrong"]:
        page.find("#token").send_keys(wrong, Keys.ENTER)
        page.expect("[role=alert]", re.compile("The token was not accepted.*"))
        page.find("#token").clear()
    page.sign_in(f" {page.token} ")
    page.driver.refresh()
    page.expect("[aria-current]", "Queues")
    assert page.run("return [Object.values(sessionStorage), localStorage.length, document.cookie]"
                    ) == [[page.token], 0, ""]

    cluster.run("sluice", "token", "--revoke", page.token.partition(".")[0])
    page.expect("[role=alert]", re.compile("The token was not accepted. .+"))
    assert page.run("return sessionStorage.length") == 0
    assert not [url for url in page.asked() if page.token in url]

    page.sign_in(cluster.out("sluice", "token").strip())
    page.click("[name=sign-out]")
    page.expect("[role=alert]", "")
    assert page.run("return sessionStorage.length") == 0


def test_it_rides_out_a_lost_connection(cluster, visit):
    cluster.up().submit("-H", "true")
    page = visit("jobs")
    page.expected_failures = ["ERR_INTERNET_DISCONNECTED"]
    page.expect("[data-item]", 1)
    page.driver.set_network_conditions(offline=True, latency=0, throughput=-1)
    try:
        page.click("[name=held]")
        page.expect(".banner", re.compile("The server cannot be reached.*"))
        cluster.submit("-H", "true")
        page.expect("[data-item]", 1)
    finally:
        page.driver.delete_network_conditions()
    page.expect("[data-item]", 2, 1)
    page.expect(".banner", "")


@pytest.mark.slow
def test_it_rides_out_a_controller_that_is_down(cluster, visit):
    """The server waits for the controller for a while before it answers 503."""
    cluster.up().submit("-H", "true")
    page = visit("jobs")
    page.expected_failures = ["503", "/events"]
    page.expect("[data-item]", 1)
    cluster.crash("controller")
    page.expect(".banner", re.compile("The cluster is not answering.*"))
    page.expect("[data-item]", 1)
    cluster.run("sluice", "up")
    cluster.submit("-H", "true")
    page.expect("[data-item]", 2, 1)
    page.expect(".banner", "")


def test_names_and_output_stay_text(cluster, visit):
    cluster.up({"lsb.queues": queue("<b>", DESCRIPTION=MARKUP)}, hosts=2)
    cluster.run("badmin", "hclose", "-C", MARKUP, "host2")
    cluster.submit("-q", "<b>", "-J", MARKUP, "-P", "<b>", f"echo '{MARKUP}'; exec sleep 3600")
    cluster.submit("-q", "<b>", "-m", "host2", "true")
    page = visit()
    wait_for(lambda: page.click("[name=hour]") or page.count(".use .legend bdi"), "a sample")
    for place, selector, text in [
            ("overview", ".use .legend bdi", "<b>"),
            ("queues", ".queue .hint", MARKUP),
            ("hosts", ".attention td.wide", MARKUP),
            ("jobs?queue=%3Cb%3E", "td.wide", MARKUP),
            ("job?id=2", ".reasons li", f"an administrator has closed host2 ({MARKUP})"),
            ("job?id=1", "h1 bdi", MARKUP),
            ("job?id=1", ".output pre", MARKUP)]:
        page.go(place)
        page.expect_among(selector, text)
        assert (page.count("main img"), page.run("return window.ran")) == (0, None), place
        assert "bold" not in page.texts("b") and page.count(".plot b") == 0, place


def test_the_keyboard_alone(cluster, visit):
    groups = table("HostGroup", "GROUP_NAME GROUP_MEMBER", "a (host1 host2)", "b (host3 host4)")
    cluster.up({"lsb.hosts": groups}, hosts=4)
    for name in ["alpha", "beta", "beta2"]:
        cluster.submit("-J", name, "-m", "host4", "exec sleep 3600")
    page = visit(signed_in=False)
    page.expect("#token:focus", "")
    page.press(page.token, Keys.ENTER)
    page.expect("[aria-current]", "Overview")

    page.press("?")
    page.expect("dialog h2", "Keyboard")
    page.press(Keys.ESCAPE)
    page.expect("dialog")

    page.press("3")
    page.expect(".map .name", "host1", "host2", "host3", "host4")
    page.press(Keys.DOWN, Keys.RIGHT, Keys.DOWN)
    page.expect(".readout", re.compile("host4 Has room Slots 3 / 4 Memory 0 B / 8 GB.*"))
    page.press(Keys.ENTER)
    page.expect("main.jobs [data-item]", 3, 2, 1)

    page.press("1", "/", "beta")
    page.expect("main.jobs [data-item]", 3, 2)
    page.press(Keys.DOWN, Keys.END, Keys.ENTER)
    page.expect("h1", "Job 2 beta")
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    page.expect("dialog :focus", "Cancel")
    page.press(Keys.TAB, Keys.ENTER)
    cluster.wait_states({1: "RUN", 2: "EXIT", 3: "RUN"})

    page.driver.back()
    page.expect(":focus", 2)
    assert page.run("return getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.driver.refresh()
    page.find("nav")
    page.press(Keys.TAB)
    page.expect(":focus", "Skip to the content")
    page.press(Keys.ENTER, Keys.TAB)
    page.find("[name=search]:focus")
