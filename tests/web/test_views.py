"""Each view shows the cluster's real values, and follows them."""

import getpass
import re

from selenium.webdriver.common.keys import Keys

from harness import as_user, queue, table, wait_for

ME = getpass.getuser()
ANY = re.compile(".*")

FILES = {
    "lsb.queues":
        queue("sim", PRIORITY=40, DESCRIPTION="Simulations", QJOB_LIMIT=7,
              FAIRSHARE="USER_SHARES[[team, 3] [guests, 1]]")
        + queue("normal", PRIORITY=30),
    "lsb.users": table("UserGroup", "GROUP_NAME GROUP_MEMBER USER_SHARES",
                       f"team ({ME} nobody) ([{ME}, 4] [nobody, 1])",
                       f"guests ({ME}) ()"),
    "lsb.hosts": table("HostGroup", "GROUP_NAME GROUP_MEMBER", "farm (host1 host2 host3)",
                       "rack (host1 host2)"),
}


def busy(cluster):
    """Jobs 1 and 2 run on host1 and host2, 3 waits for host1, and host3 is closed."""
    cluster.up(FILES, hosts=3)
    cluster.run("badmin", "hclose", "-C", "new fan", "host3")
    cluster.hold_slots("-q", "sim", "-n", 4, "-m", "host1", "-R", "rusage[mem=6G]", "-W", 90)
    cluster.hold_slots("-J", "small", "-m", "host2")
    cluster.hold_slots("-J", "wide", "-n", 2, "-m", "host1")
    cluster.wait_states({1: "RUN", 2: "RUN", 3: "PEND"})


def test_the_overview(cluster, visit):
    busy(cluster)
    page = visit()
    page.expect(".figure .value", "5 / 12", "2", "6 GB / 24 GB", "2 / 3")
    page.expect(".brief tbody tr", "sim 40 4 0 0", re.compile("normal ?default 30 1 2 0"))
    page.expect(".readout", "Has room 1 Full 1 Closed 1")

    cluster.run("bkill", 1)
    page.expect(".figure .value", "3 / 12", "0", "0 B / 24 GB", "2 / 3")
    page.click(".brief [data-item]")
    page.expect("main.jobs [data-item]", 1)


def test_use_over_time(cluster, visit):
    busy(cluster)
    page = visit()

    def painted():
        """For each chart, whether it has the colours of sim and of normal."""
        page.click("[name=hour]")  # Which reads the samples again.
        return page.run("""
            return [...document.querySelectorAll(".plot canvas:first-of-type")].map(canvas => {
                const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
                copy.drawImage(canvas, 0, 0);
                const {data} = copy.getImageData(0, 0, canvas.width, canvas.height);
                const pixels = new DataView(data.buffer);
                return ["--series-1", "--series-0"].map(name => {
                    const hex = getComputedStyle(canvas).getPropertyValue(name).trim().slice(1);
                    const colour = parseInt(hex + "ff", 16);
                    return data.some((_, at) => at % 4 == 0 && pixels.getUint32(at) == colour);
                });
            })""")

    wait_for(lambda: (found := painted()) and found[0] == [True, True] and found[1][1], painted)
    page.expect(".use .legend bdi", "sim", "normal")
    page.expect_among(".backlog .legend bdi", "normal")
    page.expect_among(".use .legend li", "Capacity 12")
    page.find(".use .chart").send_keys(Keys.HOME)
    page.expect(".use .legend li", ANY, "sim 0", "normal 0", ANY)
    assert f"{page.url}api/v1/usage?period=hour" in page.asked()


def test_queues_and_their_shares(cluster, visit):
    busy(cluster)
    cluster.run("badmin", "qinact", "normal")
    cluster.hold_slots("-q", "sim", "-G", "guests", "-m", "host2")
    page = visit("queues")
    page.expect(".queue header",
                "sim Simulations Priority 40 Running 5 / 7 Pending 0 Held 0 Suspended 0",
                re.compile("normal ?default ?inactive Priority 30 Running 1 Pending 2 .*"))
    page.expect(".queue tbody tr", re.compile("team 3 75% 80% 4 .*"),
                re.compile(f"{ME} 4 100% 100% 4 .*"), re.compile("guests 1 25% 20% 1 .*"))


def test_the_host_map(cluster, visit):
    busy(cluster)
    page = visit("hosts")
    page.expect(".map section", "farm 1 host, 0% host3 0/4",
                "rack 2 hosts, 63% host1 4/4 host2 1/4")
    page.expect(".attention tbody tr", "host3 Closed 0 / 4 new fan")
    page.find("[name=state]").send_keys("Full")
    page.expect(".map .name", "host1")
    page.click("[data-host=host1]")
    page.expect("main.jobs [data-item]", 1)


def test_ten_thousand_hosts(cluster, visit):
    names = [f"n{number}" for number in range(1, 10000)]
    cluster.up({"lsb.hosts": table("Host", "HOST_NAME MXJ", *(f"{name} 8" for name in names))})
    page = visit("hosts")
    page.expect(".host-map h2", "10,000 hosts")
    assert page.count(".map .cell") == 10000
    assert page.count("*") < 11000
    page.press("/", "n999")
    page.expect(".map .name", "n999", *(f"n999{digit}" for digit in range(10)))


def test_why_a_job_waits_and_what_would_help(cluster, visit):
    busy(cluster)
    page = visit("job?id=3")
    page.expect("h1", "Job 3 wide")
    page.expect_among(".reasons li", "needs 1 slot; host1 has 0 slots, job 1 holds 4 slots")
    page.expect(".outlook .value", "1 / 1", re.compile(r".*\d\d:\d\d in 1 h (29|30) min"))
    page.expect(".funnel tr", "All hosts 3", "Not asked for −2 1", "Short of slots −1 0")
    page.expect_among(".terms tr", "Queue priority normal 30")
    page.expect_among(".details dl div", f"User {ME}", "Slots 2", "Command exec sleep 3600")
    page.expect_among(".remedies .sentence", "on any host")
    page.expected_failures = ["409"]  # Its output goes to /dev/null.

    cluster.run("sh", "-c", page.texts(".remedies code")[0])
    page.expect(".title > .state", "Running")
    page.expect(".timeline .state", "Submitted", "Modified", "Dispatched", "Started")


def test_output_is_followed_without_moving_focus_or_selection(cluster, visit):
    job = cluster.up().submit(
        "-o", "out", "-e", "err",
        "w() { until [ -e $1 ]; do sleep 0.02; done; }; "
        "echo first 一; echo oops >&2; w go; echo second; w end; exit 3")
    page = visit(f"job?id={job}")
    page.expect(".output pre", "first 一")
    page.run("const pane = document.querySelector('.output pre'); pane.focus();"
             "getSelection().setBaseAndExtent(pane.firstChild, 1, pane.firstChild, 4)")

    (cluster.work / "go").touch()
    page.expect(".output pre", "first 一 second")
    assert page.run("return [String(getSelection()), document.activeElement.tagName]") == [
        "irs", "PRE"]

    # The file that is left has a report in front.
    (cluster.work / "end").touch()
    page.expect_among(".details dl div", "Exit code 3")
    page.expect(".output pre", " ".join(cluster.wait_file("out", "second").split()))
    page.click("[name=stderr]")
    page.expect(".output pre", "oops")


def test_long_output_comes_in_parts(cluster, visit):
    job = cluster.up().submit("seq 200000; exec sleep 3600")
    page = visit(f"job?id={job}")

    def shows(test):
        script = "return document.querySelector('.output pre')?.textContent"
        return wait_for(lambda: test(text := page.run(script) or "") and text, "the output")

    assert len(shows(lambda text: text.endswith("\n200000\n"))) <= 512 * 1024
    page.click("[name=start]")
    first = shows(lambda text: text.startswith("1\n2\n"))
    page.click("[name=later]")
    both = first + shows(lambda text: text != first)
    assert "".join(f"{number}\n" for number in range(1, 200001)).startswith(both)
    page.click("[name=later]")
    shows(lambda text: not both.endswith(text))
    page.click("[name=earlier]")
    shows(lambda text: first + text == both)


def test_an_array_and_its_elements(cluster, visit):
    job = cluster.up(slots=2).submit("-J", "sweep[1-9]", "echo is $LSB_JOBINDEX; exec sleep 3600")
    page = visit("jobs")
    page.expect("tbody .counts", "2 Running 7 Pending")
    page.click("[data-item]")
    page.expect(".elements .counts .state", "Running 2", "Pending 7")
    page.find("[name=index]").send_keys("2", Keys.ENTER)
    page.expect("h1", re.compile(rf"Job {job}\[2\] sweep.*"))
    page.expect(".output pre", "is 2")


def test_stopping_resuming_and_killing(cluster, visit):
    job = cluster.up().submit("exec sleep 3600")
    page = visit(f"job?id={job}")
    page.click("[name=kill]")
    page.click("[name=cancel]")
    for action, state in [("stop", "Stopped"), ("resume", "Running"), ("kill", "Failed")]:
        page.click(f"[name={action}]")
        page.find("[name=comment]").send_keys(f"to {action}", Keys.ENTER)
        page.expect(".title > .state", state)
    page.expect_among(".timeline q", "to kill")
    assert page.count(".title button") == 0
    assert sum(url.endswith("/signal") for url in page.asked()) == 3


def test_another_users_job(site, visit):
    job = site.up().hold_slots()
    page = visit(f"job?id={job}", signed_in=False)
    page.expected_failures = ["403", "404"]
    page.sign_in(site.out("sluice", "token", **as_user("nobody")).strip())
    page.expect(".output .note", "Only the job's owner may read it.")
    page.click("[name=kill]")
    page.click("[name=confirm]")
    page.expect("dialog .refusal", re.compile("(?i).*permission.*"))
    page.go("job?id=99")
    page.expect("main", "There is no job 99.")
    assert site.states(job) == ["RUN"]
