"""Job scripts and their #BSUB lines, as editors and other programs write them."""

import pytest

from harness import program, queue

SCRIPT = b"#!/bin/bash\n#BSUB -J name\n#BSUB -n 2 \\\n#BSUB -P proj\necho \"${BASH:+bash}\" > ran\n"


def as_text(content):
    return content.decode(errors="surrogateescape")


def submit(cluster, script, *words):
    return cluster.submit(*words, input=as_text(script))


def test_the_forms_of_a_directive(cluster):
    cluster.up()
    for lines, name in [
            ("#BSUB-J x", "x"),
            ("  # BSUB\t-J\tx", "x"),
            ("##BSUB -J x\n#BSUB -J y\n# #BSUB -J z", "y"),
            ("#BSUB -J x\n#BSUB -J y", "y"),
            ("echo first\n#BSUB -J late", "late"),
            ("#BSUB -n 1 -J 'a b' # it's a note", "a b"),
            ("#BSUB -J a#b", "a#b"),
            ("#BSUB -J \"$HOME ~ *\"", "$HOME ~ *"),
            ("#BSUB -J \"say \\\"hi\\\"\"", 'say "hi"'),
            ("#BSUB -J a\\b", "a\\b"),
            ("#BSUB -n 1 \\\n  -J next", "next"),
            ("#BSUB -J \\ \n#BSUB next", "next"),
            ("#BSUB -n 1 # in C:\\\n#BSUB -J kept", "kept"),
            ("#BSUB -P \u540d\\\n# -J next", "next")]:
        job = cluster.submit("-H", input=f"{lines}\ntrue\n")
        assert cluster.field(job, "job_name") == name, lines


def test_the_command_line_beats_the_script_option_by_option(cluster):
    cluster.up({"lsb.queues": queue("normal") + queue("other")})
    job = submit(cluster, b"#BSUB -q normal -J mine -o a -R rusage[mem=1]\n#BSUB -R tmp>1\ntrue",
                 "-H", "-q", "other", "-oo", "b", "-R", "span[hosts=1]")
    assert cluster.out("bjobs", "-noheader", "-o", "queue name output_file cresreq", job) == (
        "other mine b select[type == local] order[r15s:pg] span[hosts=1] \n")


@pytest.mark.parametrize("script", [
    SCRIPT, SCRIPT.replace(b"\n", b"\r\n"), SCRIPT.replace(b"\n", b"\r"), SCRIPT.rstrip(),
    b"\xef\xbb\xbf" + SCRIPT.replace(b"\n", b"\r\n"), SCRIPT.replace(b" ", b"\t"),
    SCRIPT + "# \u4f5c\u4e1a\n".encode("gbk"), SCRIPT + b"exit\n\0\1\r\n\xff",
], ids=["plain", "crlf", "cr", "no-last-newline", "bom", "tabs", "gbk", "binary-tail"])
def test_however_it_was_saved_a_script_means_the_same(cluster, script):
    cluster.up()
    (cluster.work / "job.sh").write_bytes(script)
    for job in (submit(cluster, script, "-K"), cluster.submit("-K", "job.sh")):
        assert cluster.out("bjobs", "-noheader", "-o", "name slots project", job) == "name 2 proj\n"
    assert (cluster.work / "ran").read_text() == "bash\n"


def test_gbk_bytes_stay_as_they_are_though_one_looks_like_a_backslash(cluster):
    name = "\u4f5c\u4e1a\u8aa0".encode("gbk")
    assert name.endswith(b"\\")
    script = b'#BSUB -J %s\n#BSUB -P "%s"\necho "$LSB_JOBNAME $LSB_PROJECT_NAME" > ran\n'
    job = submit(cluster.up(), script % (name, name), "-K")
    assert (cluster.work / "ran").read_bytes() == b"%s %s\n" % (name, name)
    assert cluster.out("bjobs", "-noheader", "-o", "name", job) == as_text(name) + "\n"
    assert "?" in cluster.field(job, "name")


def test_a_bad_script_is_refused_with_its_line(cluster):
    cluster.up()
    for script, reason, detail in [
            (b"", "No command is specified", ""),
            (b"#!/bin/sh\n#BSUB -J x\n\n  # note\n", "No command is specified", ""),
            (b"true\n#BSUB -J 'open\n", "A quote (') is not closed", "line 2"),
            (b"\n\n#BSUB -J two words\ntrue", "words: Bad argument", "line 3"),
            (b"#BSUB -jsdl\ntrue", "-jsdl: This option is not supported", "line 1"),
            (b"#BSUB -q\ntrue", "-q: This option needs a value", "line 1"),
            (b"#BSUB -pack f\ntrue", "-pack: This option is only for the command line", ""),
            (b"#BSUB -H \\\n" * 300, "No command is specified", ""),
            (b"#BSUB -H \\\n" * 300 + b"true", "A directive goes on for more than 200 lines", ""),
            ("true\n".encode("utf-16"), "The script is not plain text", "UTF-8"),
            (b"true\n" * 3000000, "The script is too large", "12 MB")]:
        first, _, rest = cluster.run("bsub", input=as_text(script), code=255).stderr.partition("\n")
        assert first == f"{reason}. Job not submitted."
        assert detail in rest


def test_a_line_that_would_be_misread_in_silence_gets_a_warning(cluster):
    cluster.up()
    for line, warning in [
            ("#bsub -n 2", "is a comment"), ("#BSUB \u2013n 2", "is a comment"),
            ("#BSUB\u3000-n 2", "is a comment"), ("#BSUB n 2", "is a comment"),
            ("echo > out\r", "ends with a carriage return"),
            ("# bsub -n 2 < job.sh", None), ("# BSUB options follow", None), ("#BSUB", None)]:
        said = cluster.run("bsub", "-H", input=f"#!/bin/sh\n{line}\ntrue\n").stderr
        assert said.startswith(f"Warning: line 2 of the script {warning}") if warning else not said


def test_a_named_script_with_directives_is_copied_and_takes_arguments(cluster):
    script = cluster.up().work / "job.sh"
    script.write_text('#BSUB -H\necho "$1|$2" > ran\n')
    job = cluster.submit("job.sh", "a b", "$c")
    script.unlink()
    cluster.run("bresume", job)
    assert cluster.finish(job) == "DONE"
    assert (cluster.work / "ran").read_text() == "a b|$c\n"


def test_a_named_script_whose_directives_cannot_be_used_is_refused(cluster):
    script = cluster.up().work / "job.sh"
    for content, reason in [("#BSUB -H\ntrue\n".encode("utf-16"), "not plain text"),
                            (b"#BSUB -H\n" + b"true\n" * 3000000, "too large")]:
        script.write_bytes(content)
        assert reason in cluster.run("bsub", "./job.sh", code=255).stderr
    script.write_bytes(b"true\n" * 3000000)
    assert cluster.field(cluster.submit("-H", "./job.sh"), "command") == "./job.sh"


def test_a_named_script_is_only_a_command_where_parsing_is_off(cluster):
    cluster.up({"lsf.conf": "LSB_BSUB_PARSE_SCRIPT=N\n"})
    program(cluster.work / "job.sh", "#BSUB -J inside\nexit 4")
    assert cluster.field(cluster.submit("-K", "./job.sh", code=4), "name") == "./job.sh"


def test_the_default_name_and_a_missing_interpreter(cluster):
    job = cluster.up().submit("-K", input="#!/no/such\n# note\n\ntrue\n", code=127)
    assert cluster.field(job, "name") == "#!/no/such;# note;true"
    assert "cannot run the interpreter" in cluster.out("bpeek", job)


def test_input_on_the_command_line_beats_the_scripts_of_either_kind(cluster):
    (cluster.up().work / "given").write_text("given\n")

    for own, other in [("-i", "-is"), ("-is", "-i")]:
        cluster.submit(own, "given", input=f"#BSUB {other} missing\ncat > read{own}")
        assert cluster.wait_file(f"read{own}") == "given\n"


TOOL = b'#!/bin/bash\necho "${BASH:+bash} $1" > ran\n'
SAVED = [(TOOL.replace(b"\n", b"\r\n"), "has CRLF line ends"),
         (TOOL.replace(b"\n", b"\r"), "has CR line ends"),
         (b"\xef\xbb\xbf" + TOOL, "begins with a byte-order mark")]


def save_tool(cluster, content):
    (cluster.work / "tool").write_bytes(content)
    (cluster.work / "tool").chmod(0o755)


@pytest.mark.parametrize("content, cause", [*SAVED, (TOOL, None)], ids=["crlf", "cr", "bom", "ok"])
def test_a_script_that_runs_in_place_is_reported_if_it_was_saved_badly(cluster, content, cause):
    save_tool(cluster.up(), content)
    job = cluster.submit("-H", "true")
    path = {"PATH": f"{cluster.env['PATH']}:{cluster.work}"}
    (cluster.work / "below").mkdir()

    for words in [["bsub", "-H", "./tool"], ["bsub", "-H", "./tool a > b"], ["bsub", "-H", "tool"],
                  ["bsub", "-H", "bash", "tool"], ["bsub", "-H", "-cwd", "below", "../tool"],
                  ["bsub", "-H", "-E", "./tool", "true"], ["bmod", "-Z", "./tool", job]]:
        said = cluster.run(*words, env=path).stderr
        assert f"tool {cause};" in said if cause else not said, words
    assert cluster.run("bsub", "-H", "cat", "tool").stderr == ""


def test_a_spooled_program_is_converted_if_it_is_a_script(cluster):
    cluster.up()
    for number, (content, _) in enumerate(SAVED):
        save_tool(cluster, content)
        assert "Warning" not in cluster.run("bsub", "-K", "-Zs", "./tool", number).stderr
        assert (cluster.work / "ran").read_text() == f"bash {number}\n"
    assert "Warning" not in cluster.run("bsub", "-K", "-Zs", "/bin/true").stderr
