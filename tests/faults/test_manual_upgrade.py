"""The manual's way to a new release and back, from the programs of the previous format."""

import formats
from harness import BUILD
from manual import assert_shown, block, follow
from test_upgrades import PREVIOUS, comes_from, install


def test_there_and_back(cluster):
    older, newer = formats.programs_of(PREVIOUS), BUILD / "bin"
    releases = {"/opt/sluice-old/bin": older, "/opt/sluice-new/bin": newer}
    job = install(cluster, older).up().hold_slots()
    cluster.wait_states({job: "RUN"})

    follow(cluster, block("upgrading.md", "sluice down                 # running"), releases)

    assert comes_from(cluster.daemon_pid("controller")) == newer.resolve()
    assert_shown(f"... {block('upgrading.md', 'upgrading the store')} ...",
                 (cluster.home / "log/controller.log").read_text())
    (backup,) = cluster.home.glob("state/backup-format-*")

    follow(install(cluster, newer), block("upgrading.md", "sluice down                 # on every"),
           {**releases, "TIME": backup.name.split("-", 3)[3]})

    assert comes_from(cluster.daemon_pid("controller")) == older.resolve()
    assert cluster.states(job) == ["RUN"]
