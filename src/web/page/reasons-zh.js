// The reasons of src/wire/explain.c in Chinese, made from their codes and figures.

import { duration, number, size, time } from "./format.js";
import { tOr } from "./language.js";

/** @import { JobInFull, Reason } from "./types.js" */

// The key is the code, with its variant after a dot. {h} is the hosts, {s} the subject, {n} the need,
// {a} what is available, {l} the limit, {c} that as a bare number, {j} the first job and {t} the
// time. The longer names are facts of the job. A part in brackets is left out if one of its values
// is not known. Null stands for free text, which stays in English.
/** @type {Record<string, string | null>} */
export const SENTENCES = {
  unknown: null,
  new: "作业刚刚提交，尚未参与调度",
  "held.owner": "作业被所有者搁置，可用 bresume 或 qrls 释放",
  "held.admin": "作业被管理员搁置",
  "held.requeues": "重新排队的次数已达上限，可用 bresume 或 qrls 释放",
  "held.retries": "前置命令失败次数过多，可用 bresume 或 qrls 释放",
  "held.container": "容器启动失败次数过多（原因见 bhist -l），可用 bresume 或 qrls 释放",
  "held.barred": "作业被搁置（{s}），可用 qrls 释放",
  "held.paused": "作业被搁置（{s}），可用 releasehold 释放",
  dependency: "依赖条件尚未满足[：{dependency}]",
  "dependency.links": "还需等待 {links} 个作业在依赖条件中指定它",
  "dependency-never": "依赖条件已不可能满足[：{dependency}]",
  "array-limit": "所在的作业数组最多同时运行 {l}",
  "queue-removed": "队列 {s} 已从配置中移除",
  "queue-inactive": "管理员已暂停队列 {s} 的调度",
  "queue-limit": "需要 {n}；队列 {s} 总共最多占用 {l}，目前剩余 {a}",
  "user-limit": "需要 {n}；每个用户在队列 {s} 中最多占用 {l}，该用户剩余 {a}",
  "no-hosts": "没有可以运行它的主机",
  gang: "需要同时获得 {n}；所有主机合计只能提供 {a}",
  "host-not-in-queue": "队列 {s} 不使用 {h}",
  "host-not-asked": "作业指定的主机列表不包含 {h}",
  "host-unavailable": "控制器与 {h} 失去联系",
  "host-closed": "管理员已关闭 {h}[（{s}）]",
  "host-failing": "刚有作业在 {h} 上启动失败[（{s}）]",
  "host-paced": "{h} 尚未达到队列规定的作业派发间隔",
  "host-unsuitable": "{h} 不满足选择条件（{s}）",
  shortage: "需要 {n}；{source} {supply}",
  preempted: "被作业 {j} 抢占",
  "stopped.owner": "作业被所有者暂停，可用 bresume 恢复",
  "stopped.admin": "作业被管理员暂停",
  "awaiting-resume": "一有空闲资源就会继续运行",
  limit: "需要 {n}；{s} 的上限为 {l}，目前剩余 {a}",
  "host-limit": "需要 {n}；{s} 的上限为 {l}，[在 {h} 上]剩余 {a}",
  quota: "需要 {n}；{s} 的配额为 {l}，目前剩余 {a}",
  "queue-window": "队列的时间窗口已关闭[，将于 {t} 开放]",
  "host-window": "{h} 的派发窗口已关闭[，将于 {t} 开放]",
  "window-too-short": "作业无法在队列的运行窗口[于 {t} ]关闭前结束",
  "run-window": "队列的运行窗口已关闭[，将于 {t} 开放]",
  reserved: "[{h} 上]所需的资源已被预留[给作业 {j}][，自 {t} 起使用]",
  "advance-reserved": "[{h} 上]所需的资源已留给预约 {s}[，自 {t} 起使用]",
  "strict-order": "队列严格按顺序启动作业[，作业 {j} 排在前面]",
  guaranteed: "需要保障资源池 {s} 中的 {n}，目前只能使用 {a}",
  "host-busy": "{h} 的负载高于队列设定的上限",
  "host-not-empty": "作业需要独占主机，而 {h} 上已有其他作业",
  objection: null,
  "host-other-user": "{h} 同一时间只供一个用户使用，现已被其他用户占用",
  "negative-priority": "作业的优先级低于 0",
  "not-same": "有空闲资源的主机中，{s} 相同的数量不足",
  "above-target": "{s} 近期的用量占比为 {a}，上限为 {l}",
  leader: "它要加入的作业[ {j} ]尚未运行",
  spared: "不能抢占作业 {j}[（原因：{s}）]",
  "evicted.preempted": "正在终止该作业，以便[为作业 {j} ]腾出资源",
  "evicted.load": "所在主机负载过高，正在终止该作业",
  "evicted.rebalanced": "为均衡主机负载，正在终止该作业，之后将重新运行",
  "awaiting-room": "被它抢占的作业让出资源后即可启动",
  "preempt-delay": "暂时不能抢占其他作业[，须等到 {t}]",
  "host-taken": "不能与独占作业[（如作业 {j}）]共用 {h}",
  "soft-limit": "这是软限制：超出后只能使用无人需要的空闲资源",
  "host-ailing": "{h} 状态异常，不能启动作业[（{s}）]",
  "host-draining": "{h} 必须[在 {t} 前]排空，作业无法及时结束",
  "out-of-touch": "控制器与 {h} 失去联系[（{s}）]",
  devices: "需要 {n}[（{s}）]；{h} 上共有 {l}，空闲 {a}",
  processors: "需要绑定 {n}；{h} 上共有 {l}，空闲 {a}",
  "numa-policy": "按 {s} 策略，需要在 {c} 个 NUMA 节点内获得 {n}；{h} 上最多只有 {a} 空闲",
  "no-binding": "{h} 不允许将作业绑定到处理器",
  "units-in-use": "它在 {h} 上的部分 {s} 正被作业 {j} 占用",
  load: "{h} 的 {s} 为 {a}，超出阈值 {l} 后不再启动作业",
  "load-stop": "{h} 的 {s} 为 {a}，超出阈值 {l} 后作业会被挂起",
  "load-resume": "{h} 的 {s} 为 {a}，超出阈值 {l} 后不再恢复作业",
  "stop-condition": "{h} 满足队列的挂起条件（{s}）",
  "resume-condition": "{h} 不满足队列的恢复条件（{s}）",
  "load-turn": "作业因负载过高被挂起；{h} 每上报一次负载，只恢复一个作业",
  "begin-time": "尚未到指定的开始时间[（{t}）]",
  retry: "前置命令执行失败，将[于 {t} ]重试",
  "not-forwarded": "[在 {t} 之前]不会转发[到 {h}]：{s}",
  "forward-first": "[在 {t} 之前]队列只尝试转发到其他集群",
  forwarded: "已转发到 {h}[，在那里的作业号为 {s}]",
  "waiting-there": "对方集群给出的原因：{s}",
  container: "容器未能启动（原因见 bhist -l），将[于 {t} ]重试",
  reservation: "预约 {s} 尚未生效[，将于 {t} 开始]",
  "reservation-gone": "预约 {s} 已结束或被删除，可用 bmod -Un 解除关联",
  "host-count": "队列最多允许它跨 {c} 台主机，而这些主机容纳不下它",
  "host-not-first": "{h} 不能作为它的首个执行主机",
  "cloud-coming": "已向云提供方申请主机，正在等待其加入[；最近一次失败：{s}]",
  "cloud-cap": "无法再借用主机：{s} 最多允许 {c} 台",
  "cloud-threshold": "队列中等待足够久的作业还不够多，暂不申请云主机",
  "cloud-failed": "未能借用主机：{s}",
  locality: "需要 {n}（{s}）；最空闲的一处只能提供 {a}",
  "processor-layout": "{h} 上空闲处理器的分布不符合要求[（{s} 策略）]",
  standing: null,
  planned: "已[在 {h} 上]为它预留资源[，计划于 {t} 启动]",
  "earliest-start": "如果资源未被排在前面的作业占用，即可[于 {t} ]启动",
  "no-forecast": "前序作业的结束时间均未知",
  running: "已[于 {start} ]分配到 {hosts}",
  "ended.natural": "作业自行结束[，退出码为 {exit}]",
  "ended.run-limit": "作业达到运行时限[（{runLimit}）]，已被终止",
  "ended.memory-limit": "作业使用了 {memory} 内存，超过上限 {memoryLimit}，已被终止",
  "ended.signal": "作业被 Sluice 之外的信号终止[，退出码为 {exit}]",
  "ended.lost": "作业的主机[ {s} ]或监管进程发生故障，结果未知",
  "ended.preempted": "作业被[作业 {j} ]抢占并终止",
  "ended.window": "队列的运行窗口关闭，作业已被终止",
  "ended.load": "所在主机负载过高，作业已被终止",
  "ended.killed": "作业已被[ {s} ]终止[，退出码为 {exit}]",
  "ending.lost": "作业的主机[ {s} ]或监管进程发生故障，结果未知",
  "ending.killed": "作业正在被[ {s} ]终止",
  "requeued.lost": "主机 {s} 发生故障，作业将重新运行",
  "requeued.rebalanced": "为均衡主机负载，作业[于 {t} ]被迁出 {s}，将重新运行",
  "requeued.preempted": "作业[于 {t} ]被[作业 {j} ]抢占，将重新运行",
  note: null,
  output: "输出保存在 {s}",
};

// What a reason counts when it names no resource. The rest count slots.
/** @type {Record<string, string | undefined>} */
const UNITS = {
  "array-limit": "个子作业",
  limit: "个作业",
  "host-limit": "个作业",
  guaranteed: "个单位",
};

/** @type {Record<string, string | undefined>} */
const PROCESSORS = { core: "个核心", thread: "个线程", socket: "个 CPU 插槽" };

const isLoad = (/** @type {Reason} */ { code }) =>
  ["load", "load-stop", "load-resume"].includes(code);
const isBinding = (/** @type {Reason} */ { code }) =>
  code === "processors" || code === "numa-policy";

/**
 * Its figures are those of one host, however many it rules out.
 * @param {Reason} reason
 */
const isOfOneHost = (reason) =>
  isLoad(reason) || isBinding(reason) || ["devices", "shortage"].includes(reason.code);

/** @param {Reason} reason @param {number | undefined} value */
function amount(reason, value) {
  const { code, resource } = reason;
  if (value === undefined) return "";
  if (reason.in_bytes) return size(value);
  if (isLoad(reason)) {
    const perProcessor = ["r15s", "r1m", "r15m"].includes(reason.subject ?? "") && !reason.need;
    return `${perProcessor ? "每处理器 " : ""}${number(value / 1000, 3)}`;
  }
  if (isBinding(reason)) return `${value} ${PROCESSORS[resource ?? ""] ?? "个处理单元"}`;
  if (code === "above-target") return `${value}%`;
  if (resource && resource !== "slots") return number(value);
  return `${number(value)} ${(!resource && UNITS[code]) || "个槽位"}`;
}

/**
 * What there is of a resource that is short, and who has the rest.
 * @param {Reason} reason
 */
function supply(reason) {
  const { need, have, capacity, jobs = [], job_count: holders = 0, reachable = 0 } = reason;
  if (need === undefined || have === undefined || capacity === undefined) return "";
  return [
    need > capacity ? `总共只有 ${amount(reason, capacity)}` : `剩余 ${amount(reason, have)}`,
    ...jobs.map((each) => `，作业 ${each.job} 占用 ${amount(reason, each.amount)}`),
    holders > jobs.length ? `，其余由另外 ${number(holders - jobs.length)} 个作业占用` : "",
    reachable > have ? `；即使抢占也只能得到 ${amount(reason, reachable)}` : "",
    reason.unpreemptable ? "；抢占不会释放该资源" : "",
  ].join("");
}

/**
 * @param {Reason} reason
 * @param {JobInFull} job
 * @returns {Record<string, string | number | null | undefined>}
 */
function valuesOf(reason, job) {
  const { host, hosts = 0 } = reason;
  return {
    h: hosts > 1 && !isOfOneHost(reason) ? `${host} 等 ${number(hosts)} 台主机` : host,
    s: reason.subject,
    n: amount(reason, reason.need),
    a: amount(reason, reason.have),
    l: amount(reason, reason.capacity),
    c: reason.capacity,
    j: reason.jobs?.[0]?.job,
    t: reason.time ? time(reason.time * 1000) : "",
    links: reason.need,
    source: reason.shared ? "共享资源" : host,
    supply: supply(reason),
    dependency: job.dependency,
    start: job.start_ms && time(job.start_ms, true),
    hosts:
      job.hosts.join("、") +
      (job.host_count > job.hosts.length ? ` 等 ${number(job.host_count)} 台主机` : ""),
    exit: job.exit_code,
    runLimit: job.run_limit_ms && duration(job.run_limit_ms),
    memory: size(job.max_memory_bytes),
    memoryLimit: job.memory_limit_bytes && size(job.memory_limit_bytes),
  };
}

/**
 * Null if the code is unknown or free text, or if a figure is missing.
 * @param {Reason} reason
 * @param {JobInFull} job
 */
export function inChineseWords(reason, job) {
  const { code, variant, resource, hosts = 0 } = reason;
  const template = SENTENCES[variant ? `${code}.${variant}` : code];
  if (!template) return null;
  const values = valuesOf(reason, job);
  let text = "";
  for (const [index, part] of template.split(/[[\]]/).entries()) {
    let complete = true;
    const filled = part.replace(/\{(\w+)\}/g, (_, name) => {
      const value = String(values[name] ?? "");
      complete &&= value !== "";
      return value;
    });
    if (complete) text += filled;
    else if (index % 2 === 0) return null;
  }
  if (resource && resource !== "slots" && !isBinding(reason))
    text = `${tOr(`resource.${resource}`, resource)}：${text}`;
  if (code === "shortage" && job.state === "suspended") text = `恢复运行的条件：${text}`;
  if (hosts > 1 && isOfOneHost(reason) && !reason.shared)
    text += `（${number(hosts)} 台主机中${isLoad(reason) ? "的一台" : "最接近的一台"}）`;
  // A space sets Latin letters and digits off from Chinese, and has no place between two characters.
  return text.replace(/([\u4e00-\u9fff]) (?=[\u4e00-\u9fff])/g, "$1");
}
