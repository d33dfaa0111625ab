"""What `make install` and the packages put where."""

import re

from harness import PROJECT
from installing import COMMANDS, OF_LSF, OF_TORQUE, PROGRAMS, files_in, make, names_in
from outside import run


def test_every_name_is_installed(installation):
    assert names_in(installation / "bin") == sorted(["sluice", *COMMANDS])
    assert names_in(installation / "lib/sluice/bin") == PROGRAMS


def test_everyone_can_read_and_only_the_owner_can_write(installation):
    assert [path for path in installation.rglob("*") if path.stat().st_mode & 0o26 != 0o04] == []


def test_destdir_is_written_into_no_file_and_uninstall_leaves_others_files(folder):
    where = [f"DESTDIR={folder}", "PREFIX=/opt/sluice"]
    make("install", *where, "NAMES=lsf", built=True)
    prefix = folder / "opt/sluice"
    assert names_in(prefix / "bin") == sorted(["sluice", *OF_LSF])
    assert run("grep", "-rlF", folder, folder, code=1) == ""
    assert '"/opt/sluice/bin/sluice" up' in (
        prefix / "lib/systemd/system/sluice.service").read_text()

    rules = prefix / "etc/logrotate.d/sluice"
    rules.write_text("edited\n")
    make("install", *where, "NAMES=torque", built=True)
    assert rules.read_text() == "edited\n"

    (prefix / "bin/bother").touch()
    make("uninstall", *where)
    assert files_in(folder) == {"opt/sluice/bin/bother"}
    assert not (prefix / "lib/sluice").exists()
    assert "has put nothing in" in make("uninstall", *where, code=2)


def test_a_tilde_that_the_shell_left_means_the_home(folder):
    make("install", "PREFIX=~/.local", "NAMES=", built=True, env={"HOME": str(folder)})
    assert names_in(folder / ".local/bin") == ["sluice"]


def test_an_unknown_family_is_refused(folder):
    said = make("install", f"PREFIX={folder}", "NAMES=lsf slurm", built=True, code=2)
    assert 'There are no names "slurm"' in said
    assert names_in(folder) == []


def test_the_packages_share_out_the_names(debs):
    listings = {name: run("dpkg-deb", "--contents", path) for name, path in debs.items()}
    assert {name: sorted(re.findall(r" \./usr/bin/(\w+)", text))
            for name, text in listings.items()} == {
        "sluice": ["sluice"], "sluice-lsf": OF_LSF, "sluice-torque": OF_TORQUE}
    rows = [line.split() for text in listings.values() for line in text.splitlines()]
    assert {row[1] for row in rows} == {"root/root"}
    files = [row[5] for row in rows if not row[0].startswith("d")]
    assert len(files) == len(set(files))
    assert "./etc/logrotate.d/sluice" in files
    assert not [name for name in files if "/installed/" in name]


def test_the_packages_say_what_they_need(debs):
    def field(package, name):
        return run("dpkg-deb", "--field", debs[package], name).strip()

    needed = {each.split()[0] for each in field("sluice", "Depends").split(",")}
    assert {"libc6", "libsqlite3-0", "libpq5", "libssl3", "libhwloc15"} <= needed
    version = field("sluice", "Version")
    assert field("sluice-lsf", "Depends") == f"sluice (= {version})"
    assert field("sluice-torque", "Depends") == f"sluice (= {version})"
    # Debian's unrelated package of this name has versions of that form.
    run("dpkg", "--compare-versions", version, "gt", "0.99.99-1")


def test_the_rpm_spec_is_of_this_release(prefix):
    spec = (PROJECT / "packaging/sluice.spec").read_text()
    release = re.search(r"^Version: +(\S+)", spec, re.MULTILINE)[1]
    assert run(prefix / "bin/sluice", "--version") == f"sluice {release}\n"
