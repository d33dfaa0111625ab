"""What users must not get round in maui.cfg."""

from harness import as_user
from maui import DAEMON
from torque import BATCH, made_queue, qmgr, qsub


def test_an_owners_qorder_reorders_their_jobs_and_gains_nothing_on_others(site):
    site.up({"maui.cfg": "QOSCFG[debug] PRIORITY=100000\nUSERCFG[daemon] QLIST=debug\n"
                         "USERCFG[bin] PRIORITY=1000\n"}, slots=1).run("badmin", "hclose")
    rival = qsub(site, **as_user("bin"))
    decoy, plain, favoured = (qsub(site, *words, **DAEMON) for words in (["-lqos=debug"], [], []))
    site.run("setspri", 3, favoured)

    site.run("qorder", plain, decoy, **DAEMON)
    site.run("qorder", plain, favoured, code=159, **DAEMON)

    assert site.order_of_starts([rival, decoy, plain, favoured]) == [favoured, rival, plain, decoy]


def test_an_expression_dedicates_hosts_that_have_only_joined(cluster):
    cluster.listen({"maui.cfg": "SRCFG[own] PERIOD=INFINITY CLASSLIST=own HOSTLIST=^fat[0-9]\n"})
    qmgr(cluster, BATCH + made_queue("own"))
    cluster.enrol("fat1")
    cluster.wait_hosts(fat1="ok")

    other, own = (qsub(cluster, "-q", name, "-l", "nodes=fat1") for name in ("batch", "own"))

    cluster.wait_states({other: "PEND", own: "RUN"})
    assert "advance-reserved" in cluster.why(other)
