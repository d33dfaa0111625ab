"""A job's directories, spooled and copied files, login shell and mail."""

import email

import pytest

from conducting import lines, outcome, output, text
from harness import as_user, program


def test_outdir_is_made_and_holds_relative_output(cluster):
    cluster.up()
    (cluster.work / "in").write_text("input\n")
    job = cluster.submit("-outdir", "out/%EJ_%EI", "-i", "in", "-o", "o", "-e", "e",
                         "cat; echo $LSB_OUTDIR >&2")
    cluster.finish(job)
    assert "\ninput\n" in text(cluster, f"out/{job}_0/o")
    assert text(cluster, f"out/{job}_0/e") == f"{cluster.work}/out/{job}_0\n"


@pytest.mark.enforces("lsf.conf:LSB_EXIT_IF_CWD_NOTEXIST")
def test_a_job_may_end_for_want_of_its_directory(cluster):
    cluster.up({"lsf.conf": "LSB_EXIT_IF_CWD_NOTEXIST=Y\n"})
    words = ["-cwd", "absent", "-oo", cluster.work / "out", "echo ran in $PWD"]
    job = cluster.submit(*words)
    assert cluster.finish(job) == "EXIT" and cluster.field(job, "exit_code") == "2"
    assert "TERM_CWD_NOTEXIST" in text(cluster, "out") and "ran in /" not in text(cluster, "out")
    assert cluster.finish(cluster.submit(*words, env={"LSB_EXIT_IF_CWD_NOTEXIST": "N"})) == "DONE"


def test_a_login_shell_builds_the_environment(cluster):
    shell = program(cluster.work / "shell", 'cd /; FROM=$SHELL exec /bin/sh "$@"')
    cluster.up()
    assert output(cluster, "-L", shell, "echo $FROM:$MINE:$LSB_QUEUE:$PWD", env={"MINE": "x"}) == (
        f"{shell}::normal:{cluster.work}\n")


def test_files_are_spooled_at_submission_and_stay_private(cluster):
    cluster.up()
    (cluster.work / "in").write_bytes(b"secret\r\n\0\n")
    tool = program(cluster.work / "tool", 'echo "tool $1"; wc -c')
    held = [cluster.submit("-H", "-o", "%J.out", "-is", "in", *words, **options)
            for words, options in [(["-Zs", "./tool", "a b"], {}), (["wc -c"], {}),
                                   ([], {"input": "echo script; wc -c\n"})]]
    (cluster.work / "in").unlink()
    tool.unlink()
    cluster.run("bresume", *held)
    for job, expected in zip(held, ["tool a b\n10\n", "10\n", "script\n10\n"]):
        assert cluster.finish(job) == "DONE"
        assert text(cluster, f"{job}.out").endswith(f"follows:\n\n{expected}")
        assert "secret" not in text(cluster, f"{job}.out") + cluster.out("bjobs", "-l", job)
    assert output(cluster, "-is", "/dev/null", "wc -c") == "0\n"
    assert cluster.refusal("-is", "in").startswith("in: Cannot spool the file: No such file")
    assert "-Zs cannot" in cluster.run("bsub", "-Zs", input="true\n", code=255).stderr


def test_files_are_copied_before_and_after(cluster):
    cluster.up()
    (cluster.work / "far").mkdir()
    for name in ("in", "both", "sum", "same"):
        (cluster.work / name).write_text(f"{name}\n")
    words = ["-f", "in >", "-f", "both >< b", "-f", "out < made", "-f", "sum << made",
             "-f", "same <> ../same"]
    job = cluster.submit("-cwd", "far", *words, "cat in > made; echo more >> b")
    assert cluster.finish(job) == "DONE"
    assert [text(cluster, name) for name in ("out", "both", "sum", "same")] == [
        "in\n", "both\nmore\n", "sum\nin\n", "same\n"]
    state, report = outcome(cluster, "-f", "absent > here", "true")
    assert state == "EXIT" and "cannot copy" in report


def mail_program(cluster):
    return program(cluster.folder / "site" / "sendmail",
                   f'(echo "X-Run: $(id -un) $MINE$*"; cat) > {cluster.work}/$LSB_JOBID.$$.mail')


def mails(cluster, job):
    cluster.finish(job)
    found = [email.message_from_string(path.read_text())
             for path in cluster.work.glob(f"{job}.*.mail")]
    return sorted(found, key=lambda message: message["Subject"], reverse=True)


@pytest.mark.enforces("lsf.conf:LSB_MAILPROG", "lsf.conf:LSB_MAILTO")
def test_mail_goes_through_the_sites_program_as_the_owner(site):
    site.up({"lsf.conf": f"LSB_MAILPROG={mail_program(site)}\nLSB_MAILTO=!U@!H.example\n"})
    job = site.submit("echo out; echo .\nBcc: x 2>&-; true", env={"MINE": "x"}, **as_user("nobody"))
    (mail,) = mails(site, job)
    assert mail["X-Run"] == "nobody -F LSF System -f nobody nobody@host1.example"
    assert mail["To"] == "nobody@host1.example" and mail["Bcc"] is None
    assert mail["Subject"].startswith(f"Job {job}: <echo out; echo . Bcc: x")
    assert mail.get_payload().endswith("follows:\n\nout\n. \n")
    assert site.out("bpeek", job, **as_user("nobody")).count("out\n.\n") == 1

    start, end = mails(site, site.submit("-B", "-N", "-u", "a@b.example c", "-o", "o", "echo hi"))
    assert start["Subject"].endswith("Started") and end["Subject"].endswith("Done")
    assert end["To"] == "a@b.example, c@host1.example" and text(site, "o") == "hi\n"
    assert not mails(site, site.submit("-o", "quiet", "true"))
    assert not mails(site, site.submit("-Ne", "-o", "quiet", "true"))
    (failure,) = mails(site, site.submit("-Ne", "-o", "/dev/null", "false"))
    assert "Exited with exit code 1." in failure.get_payload()


@pytest.mark.enforces("lsf.conf:LSB_JOB_REPORT_MAIL")
def test_reports_may_be_mailed_only_on_request(cluster):
    cluster.up({"lsf.conf": f"LSB_MAILPROG={mail_program(cluster)}\nLSB_JOB_REPORT_MAIL=N\n"})
    assert not mails(cluster, cluster.submit("true"))
    assert mails(cluster, cluster.submit("-N", "true"))


def test_a_report_that_cannot_be_mailed_goes_to_the_file(cluster):
    cluster.up({"lsf.conf": f"LSB_MAILPROG={program(cluster.work / 'broken', 'exit 75')}\n"})
    job = cluster.submit("-N", "-o", "out", "true")
    assert cluster.finish(job) == "DONE" and "Successfully completed." in lines(cluster, "out")
    assert "no mail was sent" in cluster.out("bjobs", "-UF", job)


def test_a_directory_may_be_named_after_the_jobs_group(cluster):
    cluster.up()
    job = cluster.submit("-g", "/a/b", "-cwd", "%JG/%J", "-o", "out", "echo $LSB_JOBGROUP")
    cluster.finish(job)
    assert lines(cluster, f"a/b/{job}/out")[-1] == "/a/b"
