"""Chinese."""

import getpass
import json
import re

from harness import PROJECT, queue


def exported(page, module, name):
    return page.run("return import(arguments[0]).then(module => module[arguments[1]])",
                    f"{page.url}{module}", name)


def test_the_browsers_language_until_another_is_chosen(cluster, visit):
    cluster.up()
    page = visit(language="zh-CN")
    page.expect("nav a", "概览", "队列", "主机", "作业")
    assert page.run("return document.documentElement.lang") == "zh-CN"
    page.click("[name=language]")
    page.expect("[aria-current]", "Overview")
    page.driver.refresh()
    page.expect("[aria-current]", "Overview")


def test_reasons_in_chinese(cluster, visit):
    cluster.up({"lsb.queues": queue("normal") + queue("narrow", QJOB_LIMIT=1)})
    cluster.hold_slots("-q", "narrow", "-R", "rusage[mem=6G]")
    killed = cluster.submit("-H", "true")
    cluster.run("bkill", killed)
    reasons = {
        killed: f"作业已被 {getpass.getuser()} 终止",
        cluster.submit("-K", "exit 3", code=3): "作业自行结束，退出码为 3",
        cluster.hold_slots("-R", "rusage[mem=3G]"): "内存：需要 3 GB；host1 剩余 2 GB，作业 1 占用 6 GB",
        cluster.hold_slots("-R", "rusage[mem=9G]"): "内存：需要 9 GB；host1 总共只有 8 GB",
        cluster.hold_slots("-q", "narrow"):
            "需要 1 个槽位；队列 narrow 总共最多占用 1 个槽位，目前剩余 0 个槽位",
        cluster.hold_slots("-H"): "作业被所有者搁置，可用 bresume 或 qrls 释放",
        cluster.hold_slots("-w", "done(1)"): "依赖条件尚未满足：done(1)",
        cluster.hold_slots("-J", "a[1-3]%1"): "所在的作业数组最多同时运行 1 个子作业",
    }
    page = visit(language="zh-CN")
    for job, reason in reasons.items():
        page.go(f"job?id={job}")
        page.expect_among(".reasons li", reason)


def test_each_state_of_an_array_has_its_own_reason(cluster, visit):
    job = cluster.up().submit("-J", "a[1-3]", "exit $((LSB_JOBINDEX * 2 - 2))")
    cluster.run("bwait", "-w", f"ended({job})")
    page = visit(f"job?id={job}", language="zh-CN")
    page.expect(".why h2", "失败原因")
    page.expect(".why .hint", "1[2] 及另外 1 个同状态的子作业")
    page.expect_among(".reasons li", "作业自行结束，退出码为 2")


def test_nothing_lacks_its_words(cluster, visit):
    cluster.up()
    page = visit(signed_in=False)
    english, chinese = exported(page, "en.js", "en"), exported(page, "zh.js", "zh")

    def names(words):
        return {key: set(re.findall(r"\{\w+\}", text)) for key, text in words.items()}

    assert names(english) == names(chinese)

    schemas = json.loads((PROJECT / "src/web/openapi.json").read_text())["components"]["schemas"]
    why = schemas["Why"]["properties"]
    changes = why["remedies"]["items"]["properties"]["changes"]
    for prefix, schema in {
            "state": schemas["State"], "host": schemas["Host"]["properties"]["state"],
            "event": schemas["Event"]["properties"]["kind"],
            "term": why["terms"]["items"]["properties"]["name"],
            "change": changes["items"]["properties"]["kind"]}.items():
        assert {f"{prefix}.{code}" for code in schema["enum"]} - set(english) == set()

    source = (PROJECT / "src/wire/explain.c").read_text()
    codes = set(re.findall(r'\[REASON_\w+\] =\s+\{"([a-z-]+)"', source))
    sentences = exported(page, "reasons-zh.js", "SENTENCES")
    assert len(codes) > 60
    assert codes - {key.partition(".")[0] for key in sentences} == set()

    # What a newer server may send, or an incomplete reason, is left to the English text.
    assert page.run("""return import(arguments[0]).then(({inChineseWords}) =>
        [{code: "novel"}, {code: "held", variant: "novel"}, {code: "queue-limit"}]
            .map(reason => inChineseWords(reason, {hosts: [], max_memory_bytes: 0})))""",
                    f"{page.url}reasons-zh.js") == [None] * 3
