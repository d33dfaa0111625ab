#!/usr/bin/python3
"""Stages a busy cluster, and saves a picture of its overview as docs/web.png.

Run it as root after `make`, with the packages of the page's tests and libnss-wrapper, which gives
the cluster users that the machine lacks. The jobs only sleep, so they cost no processor time.
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "system"))

from browser import Page, start_chromium  # noqa: E402
from harness import PROJECT, Cluster, free_address, params, queue, table  # noqa: E402
from serving import serving  # noqa: E402

USERS = ["verif1", "verif2", "verif3", "design1", "design2", "layout1", "ml1", "ml2", "lead1"]
UIDS = {name: 61000 + index for index, name in enumerate(USERS)}

# For each group: how many hosts, and what each has.
HOSTS = {
    "farm": (40, "--slots 16 --mem 128G"),
    "bigmem": (8, "--slots 32 --mem 1024G"),
    "gpu": (6, "--slots 16 --mem 512G --gpus 4"),
}

FILES = {
    "lsb.params": params(DEFAULT_QUEUE="normal"),
    "lsb.hosts": table("HostGroup", "GROUP_NAME GROUP_MEMBER",
                       *(f"{group} ({group}*)" for group in HOSTS)),
    "lsb.users": table("UserGroup", "GROUP_NAME GROUP_MEMBER USER_SHARES",
                       "verif (verif1 verif2 verif3) ([verif1, 2] [default, 1])",
                       "design (design1 design2) ([default, 1])"),
    "lsb.queues": "".join([
        queue("urgent", PRIORITY=90, HOSTS="farm", PREEMPTION="PREEMPTIVE[sim]", QJOB_LIMIT=96,
              DESCRIPTION="Tape-out fixes. Takes slots from sim."),
        queue("layout", PRIORITY=60, HOSTS="bigmem", DESCRIPTION="Place and route."),
        queue("train", PRIORITY=50, HOSTS="gpu", FAIRSHARE="USER_SHARES[[ml1, 2] [ml2, 1]]",
              DESCRIPTION="Training on GPUs."),
        queue("sim", PRIORITY=40, HOSTS="farm", FAIRSHARE="USER_SHARES[[verif, 3] [design, 1]]",
              DESCRIPTION="Simulations and regressions."),
        queue("normal", PRIORITY=45, HOSTS="farm", QJOB_LIMIT=160, DESCRIPTION="Everything else."),
    ]),
}

# Each kind of work: how often it comes in a minute, for how many seconds it runs, who submits it,
# and how. The rates are those of the four quarters of the run, so that the chart has a shape.
WORK = [
    ((2.8, 3.2, 4.2, 3.4), 170, USERS[:5], "-q sim -J regress_{block}[1-40] -R rusage[mem=4G]"),
    ((6, 8, 8, 8), 150, USERS[:5], "-q sim -J sim_{block} -n 4 -R rusage[mem=24G]"),
    ((6, 4, 5, 6), 150, USERS[3:6], "-q normal -J synth_{block} -n 8 -R rusage[mem=32G]"),
    ((2, 2.5, 3, 2.5), 330, ["layout1"], "-q layout -J route_{block} -n 16 -R rusage[mem=400G]"),
    ((2.5, 2, 3, 3), 240, ["ml1", "ml2"], "-q train -J model_{block} -n 8 -gpu num=2"),
    ((0, 0.5, 2, 2.5), 120, ["lead1"], "-q urgent -J eco_{block} -n 16"),
]
BLOCKS = ["alu", "cache", "ddr", "dma", "fpu", "noc", "pcie", "usb"]
STEP_S = 5


def as_role(name):
    return {"user": UIDS[name], "group": UIDS[name], "extra_groups": []}


def build_cluster(cluster):
    """The programs are copied to where every user can reach them."""
    folder = cluster.folder
    cluster.run("cp", "-a", cluster.programs, folder / "bin")
    cluster.run("chmod", "-R", "a+rX", folder)
    cluster.work.chmod(0o1777)
    for name, line in [("passwd", "{0}:x:{1}:{1}::/tmp:/bin/sh\n"), ("group", "{0}:x:{1}:\n")]:
        (folder / name).write_text(
            Path("/etc", name).read_text() + "".join(line.format(*each) for each in UIDS.items()))
        cluster.env[f"NSS_WRAPPER_{name.upper()}"] = str(folder / name)
    cluster.env.update(LD_PRELOAD="libnss_wrapper.so", PATH=f"{folder}/bin:/usr/bin:/bin")

    # The controller has the first host, and the others join as real ones would.
    (first, stock), *others = [(f"{group}{number:02}", stock.split())
                               for group, (count, stock) in HOSTS.items()
                               for number in range(1, count + 1)]
    cluster.configure(FILES)
    cluster.run("sluice", "up", "--config", cluster.config, "--listen", free_address(),
                "--name", first, *stock)
    for name, stock in others:
        cluster.machine(name).run(*cluster.invite(name), *stock)
    cluster.run("badmin", "hclose", "-C", "replacing a fan", "farm17")


def submit_work(cluster, minutes):
    dice = random.Random(1)
    steps = round(minutes * 60 / STEP_S)
    due = [0.0] * len(WORK)
    for step in range(steps):
        for kind, (rates, seconds, users, options) in enumerate(WORK):
            due[kind] += rates[4 * step // steps] * STEP_S / 60 * dice.uniform(0, 2)
            while due[kind] >= 1:
                due[kind] -= 1
                words = options.format(block=dice.choice(BLOCKS)).split()
                command = f"sleep {round(seconds * dice.uniform(0.6, 1.4))}"
                cluster.submit(*words, "-W", 10, "-R", "span[hosts=1]", command,
                               **as_role(dice.choice(users)))
        time.sleep(STEP_S)


def take_picture(cluster, path):
    with serving(cluster) as url, start_chromium() as driver:
        page = Page(driver)
        page.open(url, "overview?period=hour")
        page.sign_in(cluster.out("sluice", "token", **as_role("verif1")).strip())
        for part in [".figure", ".use canvas", ".brief td", ".cell"]:
            page.find(part)
        page.emulate(height=page.run("return document.body.offsetHeight"))
        driver.save_screenshot(str(path))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=25, help="how long to submit jobs")
    parser.add_argument("--output", type=Path, default=PROJECT / "docs/web.png")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the daemons are stopped.
    with tempfile.TemporaryDirectory(prefix="sluice-stage-") as folder:
        cluster = Cluster(Path(folder))
        try:
            build_cluster(cluster)
            print(f"The cluster is up: SLUICE_HOME={cluster.home}", flush=True)
            submit_work(cluster, options.minutes)
            take_picture(cluster, options.output)
        finally:
            cluster.close()


if __name__ == "__main__":
    main()
