"""The site's filters of submissions."""

import signal

import pytest

from harness import program, queue


def up_with(cluster, conf="", **programs):
    folder = cluster.folder / "etc"
    for name, text in programs.items():
        program(folder / name.replace("_", "."), f'. "$LSB_SUB_PARM_FILE"\n{text}')
    return cluster.up({"lsf.conf": f"LSF_SERVERDIR={folder}\n{conf}",
                       "lsb.queues": queue("normal") + queue("big")})


def test_a_filter_sees_every_option_as_text(cluster):
    up_with(cluster, esub='set | grep ^LSB_SUB_ | grep -v FILE= > seen; echo 99 chatter')
    name = "a $(touch bad) `touch bad` \"b\\"

    result = cluster.run("bsub", "-J", name, "-n", "2,3", "-W", "1:30", "-M", "2G", "-H",
                         input="#BSUB -P from_script\necho hello")

    assert result.stdout.startswith("Job <1>") and result.stderr == "99 chatter\n"
    assert set(cluster.wait_file("seen").splitlines()) == {
        f"LSB_SUB_JOB_NAME='{name}'", "LSB_SUB_NUM_PROCESSORS='2'", "LSB_SUB_HOLD='Y'",
        "LSB_SUB_MAX_NUM_PROCESSORS='3'", "LSB_SUB_RLIMIT_RUN='5400'", "LSB_SUB_ABORT_VALUE='97'",
        "LSB_SUB_RLIMIT_RSS='2097152'", "LSB_SUB_PROJECT_NAME='from_script'",
        "LSB_SUB_COMMAND_LINE='#BSUB -P from_script;echo hello'"}
    assert not (cluster.work / "bad").exists()


def test_a_filter_changes_options_the_command_and_the_environment(cluster):
    up_with(cluster, esub=r'''
        printf '%s\r\n' 'LSB_SUB_QUEUE = "big"' LSB_SUB_HOLD=SUB_RESET LSB_SUB_NUM_PROCESSORS=2 \
            LSB_SUB_RLIMIT_RUN=600 LSB_SUB_NOTHING=1 '' \
            'LSB_SUB_COMMAND_LINE="echo \$LSB_QUEUE \$LSB_DJOB_NUMPROC \$ADDED > ran"' \
            > "$LSB_SUB_MODIFY_FILE"
        echo 'ADDED="two words"' > "$LSB_SUB_MODIFY_ENVFILE"''')

    result = cluster.run("bsub", "-H", "false")

    assert cluster.wait_file("ran") == "big 2 two words\n"
    assert cluster.field(1, "runtimelimit") == "10.0"
    assert result.stderr == "Warning: esub cannot set LSB_SUB_NOTHING.\n"


def test_a_filter_refuses_submissions_changes_and_lines_of_a_pack(cluster):
    up_with(cluster, esub='[ "$LSB_SUB_PROJECT_NAME" != x ] || '
                          '{ echo "no x $LSB_SUB_MODIFY" >&2; exit $LSB_SUB_ABORT_VALUE; }')
    job = cluster.submit("-H", "true")
    (cluster.work / "pack").write_text("-P x true\n")

    assert cluster.refusal("-P", "x", env={"LSF_SERVERDIR": "/"}) == (
        "no x \nRequest aborted by esub. Job not submitted.\n")
    assert cluster.run("bmod", "-P", "x", job, code=255).stderr == (
        "no x Y\nRequest aborted by esub. Job not modified.\n")
    assert "aborted by esub" in cluster.run("bsub", "-pack", "pack", code=255).stderr


@pytest.mark.enforces("lsf.conf:LSB_ESUB_METHOD")
def test_filters_run_in_order_and_each_sees_what_the_last_did(cluster):
    def appending(word):
        return f'echo "LSB_SUB_JOB_NAME=$LSB_SUB_JOB_NAME-{word}" > "$LSB_SUB_MODIFY_FILE"'

    up_with(cluster, "LSB_ESUB_METHOD=site\n", esub=appending("plain"),
            esub_site=appending("site"), esub_tool=appending("tool$1$2"))

    result = cluster.run("bsub", "-J", "job", "-a", "missing tool(1, 2) site", "true")

    assert cluster.field(1, "name") == "job-site-plain-tool12"
    assert "there is no" in result.stderr and "esub.missing" in result.stderr
    assert "Bad argument for option -a" in cluster.refusal("-a", "../x")


@pytest.mark.parametrize("texts, joined", [
    (["select[mem>=4MB] rusage[mem=4MB]", "select [tmp>1 || ut<2],rusage[tmp=1]"],
     "select[(mem>=4MB) && (tmp>1 || ut<2)] rusage[mem=4MB,tmp=1]"),
    (["mem>1", "'tmp>1 order[ut]'", "order[-mem] same[type]", "same[model]"],
     "select[(mem>1) && (tmp>1)] order[-mem] same[type:model]"),
    (["rusage[mem=2 || mem=1]", "rusage[]", "rusage[tmp=1:duration=1]"],
     "rusage[mem=2,tmp=1:duration=1 || mem=1,tmp=1:duration=1]")])
def test_a_filter_can_add_to_several_requirements(cluster, texts, joined):
    up_with(cluster, esub="""echo "$LSB_SUB_RES_REQ" > seen
        echo "LSB_SUB_RES_REQ=$LSB_SUB_RES_REQ span[hosts=1]" > "$LSB_SUB_MODIFY_FILE" """)

    job = cluster.submit("-H", *[word for text in texts for word in ("-R", text)], "true")

    assert cluster.wait_file("seen") == f"{joined}\n"
    assert "span[hosts=1]" in cluster.field(job, "combined_resreq")


def test_each_line_of_a_pack_is_filtered_once_and_by_itself(cluster):
    up_with(cluster, esub="""echo $LSB_SUB_JOB_NAME >> seen
        [ $LSB_SUB_JOB_NAME != bad ] || exit 97
        [ $LSB_SUB_JOB_NAME = b ] || echo MARK=$MARK$LSB_SUB_JOB_NAME > $LSB_SUB_MODIFY_ENVFILE""")
    (cluster.work / "pack").write_text("".join(
        f"{options} 'echo $MARK > $LSB_JOBNAME'\n"
        for options in ["-J a", "-J b", "-J c -w a", "-J d -env none", "-J bad"]))

    cluster.run("bsub", "-pack", "pack", env={"MARK": "own-"}, code=255)

    assert cluster.wait_file("seen").split() == ["a", "b", "c", "d", "bad"]
    assert [cluster.wait_file(name).strip() for name in "abcd"] == [
        "own-a", "own-", "own-c", "own-d"]


def test_every_filter_named_runs_whatever_the_client_has_left_behind(cluster):
    up_with(cluster, esub_one="echo ONE=1 > $LSB_SUB_MODIFY_ENVFILE",
            esub_two="echo $ONE $LSB_SUB_ADDITIONAL > seen")

    cluster.submit("-a", "one", "-a", "two", "true", env={"TMPDIR": "/no/such"},
                   preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))

    assert cluster.wait_file("seen") == "1 one two\n"


def writing(*lines):
    return "cat > $LSB_SUB_MODIFY_FILE <<'END'\n" + "\n".join(lines) + "\nEND"


def test_under_bmod_a_filter_sees_and_changes_the_new_command(cluster):
    up_with(cluster, esub='''[ "$LSB_SUB_MODIFY" ] || exit 0
        echo "LSB_SUB_COMMAND_LINE=$LSB_SUB_COMMAND_LINE filtered > ran" > $LSB_SUB_MODIFY_FILE
        echo ADDED=1 > $LSB_SUB_MODIFY_ENVFILE''')
    job = cluster.submit("-H", "echo old")
    unset = "Warning: esub cannot set ADDED, since bmod keeps a job's environment.\n"

    assert cluster.run("bmod", "-P", "p", job).stderr == (
        f"Warning: esub cannot set LSB_SUB_COMMAND_LINE.\n{unset}")
    assert cluster.run("bmod", "-Z", "echo new", job).stderr == unset
    cluster.run("bresume", job)
    assert cluster.wait_file("ran") == "new filtered\n"


def test_a_filter_needs_no_first_line_and_one_that_cannot_run_names_the_cause(cluster):
    esub = up_with(cluster, esub="").folder / "etc" / "esub"
    body = b"echo LSB_SUB_QUEUE=big > $LSB_SUB_MODIFY_FILE\n"
    esub.write_bytes(body)
    assert cluster.field(cluster.submit("-H", "true"), "queue") == "big"

    for content, cause in [
            *[((first + body).replace(b"\n", b"\r\n"), "has CRLF line ends")
              for first in (b"", b"#!/bin/sh\n", b"#!/bin/sh -e\n", b"#!/usr/bin/env sh\n")],
            (b"\xef\xbb\xbf#!/bin/sh\n" + body, "begins with a byte-order mark"),
            (body.decode().encode("utf-16"), "is UTF-16"),
            (b"#!/no/such\n" + body, 'the interpreter in "#!/no/such" does not exist'),
            (b"\x7fELF\0\0", "Exec format error")]:
        esub.write_bytes(content)
        assert cause in cluster.refusal(), content


@pytest.mark.parametrize("option, changes, left", [
    ("-Ip", ["PTY"], "Y::"), ("-Is", ["PTY"], "Y::"), ("-Is", ["PTY_SHELL"], "Y:Y:"),
    ("-Is", ["INTERACTIVE", "PTY"], "::"), ("-K", ["PTY"], "::")])
def test_taking_away_a_terminal_leaves_the_job_interactive(cluster, option, changes, left):
    up_with(cluster, esub=writing(*[f"LSB_SUB_{name}=SUB_RESET" for name in changes]),
            esub_look="echo $LSB_SUB_INTERACTIVE:$LSB_SUB_PTY:$LSB_SUB_PTY_SHELL > seen")

    said = cluster.out("bsub", "-a", "look", option, "tty; true")

    assert cluster.wait_file("seen") == f"{left}\n"
    assert ("not a tty" in said) == (left == "Y::")


CONDUCT = ["-k", "saved init=9 5 method=m", "-f", "a > b", "-f", "c < d", "-f", "e > f",
           "-Q", "3 4", "-outdir", "out", "-wa", "URG", "-wt", "0.5", "-nnodes", 1, "-Ne"]
LOOK = "grep -v 'ADDITIONAL\\|COMMAND_LINE\\|HOLD' $LSB_SUB_PARM_FILE > seen"


def test_a_filter_sees_checkpoints_transfers_and_the_like(cluster):
    up_with(cluster, esub=f"{LOOK}; grep -v COMMAND $LSB_SUB_PARM_FILE > $LSB_SUB_MODIFY_FILE",
            esub_look=f"mv seen first; {LOOK}")

    assert cluster.run("bsub", "-H", "-a", "look", *CONDUCT, "true").stderr == ""

    assert cluster.wait_file("first") == cluster.wait_file("seen")
    assert set(cluster.wait_file("seen").splitlines()) == {
        'LSB_SUB_CHKPNT_DIR="saved"', "LSB_SUB_CHKPNT_PERIOD=300", 'LSB_SUB_OTHER_FILES_0="a > b"',
        'LSB_SUB_OTHER_FILES_1="c < d"', 'LSB_SUB_OTHER_FILES_2="e > f"', 'LSB_SUB_OUTDIR="out"',
        'LSB_SUB_JOB_REQUEUE="3 4"', 'LSB_SUB3_JOB_REQUEUE="3 4"', "LSB_SUB_NOTIFY_EXIT=Y",
        'LSB_SUB_JOB_WARNING_ACTION="URG"', "LSB_SUB_JOB_ACTION_WARNING_TIME=30",
        "LSB_SUB_NNODES=1"}


@pytest.mark.parametrize("words, changes, seen", [
    ([], ["CHKPNT_PERIOD=120", "CHKPNT_DIR=7", "OTHER_FILES_1=c < d", "OTHER_FILES_0=a > b"],
     ["CHKPNT_DIR=7", "CHKPNT_PERIOD=120", 'OTHER_FILES_0="a > b"', 'OTHER_FILES_1="c < d"']),
    (CONDUCT[:8], ["CHKPNT_DIR=new", "OTHER_FILES_0=SUB_RESET", "OTHER_FILES_1=SUB_RESET"],
     ['CHKPNT_DIR="new"', "CHKPNT_PERIOD=300", 'OTHER_FILES_0="e > f"']),
    (CONDUCT[:8], ["CHKPNT_PERIOD=SUB_RESET", "OTHER_FILES=SUB_RESET"], ['CHKPNT_DIR="saved"'])])
def test_a_filter_changes_one_part_of_an_option_and_leaves_the_rest(cluster, words, changes, seen):
    up_with(cluster, esub=writing(*[f"LSB_SUB_{change}" for change in changes]), esub_look=LOOK)

    assert cluster.run("bsub", "-H", "-a", "look", *words, "true").stderr == ""

    assert cluster.wait_file("seen").splitlines() == [f"LSB_SUB_{line}" for line in seen]
