// The shapes of ../openapi.json that the page reads, for the type checker. No browser loads this.

/**
 * @typedef {"pending" | "held" | "running" | "suspended" | "stopped" | "done" | "failed"} State
 * @typedef {Partial<Record<State, number>>} ByState
 * @typedef {"ok" | "full" | "busy" | "draining" | "closed" | "ailing" | "unreachable"} HostState
 * @typedef {{total: number, used: number}} Stock
 *
 * @typedef {{user: string, administrator: boolean, cluster: string, version: string,
 *   now_ms: number}} Me
 *
 * @typedef {{path: string, shares: number, priority: number, slots: number, cpu_hours: number,
 *   run_hours: number}} Share
 *
 * @typedef {{name: string, description: string, priority: number, open: boolean, active: boolean,
 *   default: boolean, slot_limit: number | null, slots: ByState, shares: Share[]}} Queue
 *
 * @typedef {{name: string, state: HostState, comment: string, groups: string[], slots: Stock,
 *   memory_bytes: Stock, gpus: Stock, cpu_use: number | null}} Host
 *
 * @typedef {{name: string, running: number[], pending: number[]}} QueueUsage
 * @typedef {{step_ms: number, times_ms: number[], capacity: number[], queues: QueueUsage[]}} Usage
 *
 * @typedef {{id: number, name: string, user: string, queue: string, project: string,
 *   array: string | null, state: State, states: ByState, slots: number, hosts: string[],
 *   host_count: number, submit_ms: number, start_ms: number | null, end_ms: number | null,
 *   exit_code: number | null}} Job
 *
 * @typedef {{jobs: Job[], next: number | null}} JobPage
 *
 * @typedef {{first: number, last: number, count: number, state: State,
 *   exit_code: number | null}} Elements
 *
 * @typedef {{kind: string, time_ms: number, state: State, actor?: string, comment?: string,
 *   other_job?: string}} JobEvent
 *
 * @typedef {Job & {command: string, directory: string, submit_host: string, requirements: string[],
 *   dependency: string | null, run_limit_ms: number | null, memory_limit_bytes: number | null,
 *   cpu_ms: number, max_memory_bytes: number, elements: Elements[], history: JobEvent[],
 *   why: Why}} JobInFull
 *
 * @typedef {{code: string, text: string, variant?: string, subject?: string, resource?: string,
 *   host?: string, hosts?: number, need?: number, have?: number, capacity?: number,
 *   in_bytes?: boolean, time?: number, shared?: boolean, unpreemptable?: boolean,
 *   reachable?: number, job_count?: number, jobs?: {job: string, amount: number}[]}} Reason
 *
 * @typedef {{kind: string, subject?: string, value?: number, in_bytes?: boolean}} Change
 * @typedef {{text: string, command: string, changes: Change[]}} Remedy
 * @typedef {{name: string, subject?: string, value: number}} Term
 * @typedef {{total: number, removed: {code: string, resource?: string, hosts: number}[]}} Funnel
 *
 * @typedef {{job: string, state: string, queue: string, reasons: Reason[], prospects?: Reason[],
 *   place?: {position: number, of: number}, terms?: Term[], hosts?: Funnel, remedies?: Remedy[],
 *   elements?: number, other_states?: Why[]}} Why
 *
 * @typedef {{text: string, offset: number, next: number, size: number}} Excerpt
 */

export {};
