"""Searching and paging."""

from selenium.webdriver.common.keys import Keys

from harness import queue, wait_for

IDS = "main.jobs [data-item]"


def pack(cluster, lines):
    (cluster.work / "pack").write_text("".join(f"{line} true\n" for line in lines))
    cluster.run("bsub", "-pack", "pack")


def test_a_hundred_thousand_jobs(cluster, visit):
    cluster.up({"lsb.queues": queue("normal") + queue("rare")}).run("badmin", "hclose")
    special = {7: "-J Needle_old", 50000: "-J needle_mid -q rare", 99000: "-J needle_new -H"}
    pack(cluster, (special.get(job, f"-J hay{job}") for job in range(1, 100001)))
    page = visit("jobs")
    page.expect(IDS, *range(100000, 99950, -1))
    elements = page.count("*")
    assert elements < 1500

    for key, newest in [("n", 99950), ("n", 99900), ("p", 99950)]:
        page.press(key)
        page.expect(IDS, *range(newest, newest - 50, -1))
    assert page.count("*") == elements

    page.press("/", "NEEDLE")
    page.expect(IDS, 99000, 50000, 7)
    page.expect(".pager [role=status]", "3 jobs")
    page.click("[name=held]")
    page.expect(IDS, 99000)
    page.go("jobs?search=needle&queue=rare")
    page.expect(IDS, 50000)
    page.press("/", "hay1234")
    page.expect(IDS)
    page.find("[name=queue]").send_keys("Any")
    page.expect(IDS, *range(12349, 12339, -1), 1234)


def test_short_pages_are_joined(cluster, visit):
    """A search is cut short only by the clock, so here the limit in each request is lowered."""
    pack(cluster.up(), ["-H"] * 60)
    page = visit()
    page.run("const real = fetch;"
             "fetch = (url, how) => real(url.replace(/limit=\\d\\d/, 'limit=7'), how)")
    page.go("jobs")
    page.expect(IDS, *range(60, 10, -1))
    page.press("n")
    page.expect(IDS, *range(10, 0, -1))


def test_a_search_that_is_overtaken_is_aborted(cluster, visit):
    pack(cluster.up(), ["-H -J slow", "-H -J slower"])
    page = visit("jobs")
    page.run("""const real = fetch;
        fetch = (url, how) => url.includes("search=slow&")
            ? new Promise(() => { window.stuck = how.signal; }) : real(url, how)""")
    page.press("/", "slow")
    wait_for(lambda: page.run("return Boolean(window.stuck)"), "the first search")
    page.press("er")
    page.expect(IDS, 2)
    assert page.run("return stuck.aborted")


def test_the_list_is_live_and_keeps_still_under_the_focus(cluster, visit):
    pack(cluster.up(), ["-H"] * 2)
    page = visit("jobs?state=held")
    page.expect(IDS, 2, 1)
    cluster.submit("-H", "true")
    page.expect(IDS, 3, 2, 1)

    page.press("/", Keys.DOWN, Keys.DOWN)
    page.expect(":focus", 2)
    cluster.submit("-H", "true")
    cluster.run("bkill", 2)
    page.expect(IDS, 3, 1)
    page.expect(":focus", 1)
    page.click("[name=newest]")
    page.expect(IDS, 4, 3, 1)


def test_a_hidden_tab_lets_go_and_catches_up(cluster, visit):
    cluster.up().submit("-H", "true")
    page = visit("jobs")
    page.expect(IDS, 1)
    page.run("window.calls = []; const real = fetch;"
             "fetch = (url, how) => (calls.push([url, document.hidden]), real(url, how))")
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    cluster.submit("-H", "true")
    page.driver.close()
    page.driver.switch_to.window(first)
    page.expect(IDS, 2, 1)
    wait_for(lambda: ["api/v1/events", False] in page.run("return calls"), "a new stream")
    assert not any(hidden for _, hidden in page.run("return calls"))
