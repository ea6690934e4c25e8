// Tells machines apart by the names in their lines. The hard part is that one machine has several names.
import { LIMITS, LimitError } from './limits.js';

const DATE = String.raw`(?:[A-Z][a-z]{2} +\d\d? |\d{4}-\d\d-\d\d[T ])`;
const TIME = new RegExp(String.raw`^${DATE}(\d\d:\d\d:\d\d)`);
const EC2_HOST = String.raw`(?:i-[0-9a-f]{8,17}|ip(?:-\d{1,3}){4})\b\S*`;
const OTHER_HOST = String.raw`(?!(?:INFO|WARN|WARNING|ERROR|DEBUG|stdout|stderr) )\w[\w.-]*(?= (?:[^\s[]+\[\d+\]|kernel): )`;
/** A syslog or `aws logs tail` prefix, or the start of a Node's description. */
const HOST = new RegExp(
  String.raw`(?:${DATE}\d\d:\d\d:\d\d\S* (${EC2_HOST}|${OTHER_HOST})|Name: +(\S+)\r?\nRoles:)`,
  'y',
);
/** For a kubelet's log without such prefixes. */
const REGISTERING = /[^\n]{0,160}Attempting to register node\\?"? (?:node=\\?")?([\w.-]+)/y;
/** What an image calls itself until it is given a name. */
const PLACEHOLDER = /^(?:localhost|ubuntu|debian|fedora|linux|archlinux|packer.*)$/;
/** Between two names, these show one disk: a new host name, or the next boot after an image was built. */
const SAME_DISK =
  /host ?name (?:set |changed )?to\b|set hostname|hostname changed|^-- (?:Boot|Reboot)|Journal stopped|exiting on signal 15|Reached target .{0,20}(?:Shutdown|Power.Off)/im;
const NODE_AGENT = /^\S+ +\S+ (?:\S+ ){0,2}(?:kubelet|k[03]s|rke2)\b/;
const NEAR_CHARACTERS = 600;
const NEAR_SECONDS = 30;
/** Whose a new name is may show only in the lines after it, so this much is read before it is decided. */
const AHEAD_CHARACTERS = 256 * 1024;

/** Consecutive lines under one name. */
interface Run {
  name: string;
  start: number;
  /** Where the last line that has the name starts. */
  last: number;
}

const lineAt = (text: string, start: number): string => text.slice(start, start + 200).replace(/\n[^]*/, '');
const formOf = (name: string): string => /^ip?-/.exec(name)?.[0] ?? 'chosen';
const shortName = (name: string): string =>
  (/^(?:i-[0-9a-f]{8,17}|ip(?:-\d{1,3}){4}|[\d.]+$|[^.]+)/.exec(name)?.[0] ?? name).toLowerCase();

function soonAfter(earlierLine: string, laterLine: string): boolean {
  const timeOf = (line: string): number => Date.parse(`2000-01-01T${TIME.exec(line)?.[1]}Z`);
  const seconds = (timeOf(laterLine) - timeOf(earlierLine)) / 1000;
  return seconds >= 0 && seconds <= NEAR_SECONDS;
}

function runsIn(text: string, pattern: RegExp): Run[] {
  const runs: Run[] = [];
  let [run, written, column]: [Run | undefined, string, number] = [undefined, '', 0];
  for (let start = 0; start < text.length; start = text.indexOf('\n', start) + 1 || text.length) {
    // Most lines have the name of the line before, in the same place. V8's endsWith is far faster than its startsWith.
    if (run && text.endsWith(written, start + column + written.length)) {
      run.last = start;
      continue;
    }
    pattern.lastIndex = start;
    const [prefix = '', host, node] = pattern.exec(text) ?? [];
    const name = host ?? node;
    if (name === undefined) continue;
    [written, column] = [`${name} `, prefix.lastIndexOf(name)];
    if (run?.name === shortName(name)) run.last = start;
    else runs.push((run = { name: shortName(name), start, last: start }));
  }
  return runs;
}

export const lastHostIn = (text: string): string => runsIn(text, HOST).at(-1)?.name ?? '';

/** The machines of one input. The first is called '', and also gets the logs that name none. */
export class Hosts {
  readonly #machines = new Map<string, string>();
  /** The first machine's names by form. An instance id, an address and a chosen name may all be one machine's. */
  readonly #first = new Map<string, string>();
  /** Names from before a change. Machines from one image share them. */
  readonly #former = new Set<string>();

  /** Empty unless there are several machines. */
  titleOf(machine: string): string {
    const [name = ''] = new Set(this.#machines.values()).size > 1 ? this.#first.values() : [];
    return machine || name;
  }

  machineOf(name: string, apart = false): string {
    const known = this.#machines.get(name);
    if (known !== undefined || name === '' || PLACEHOLDER.test(name)) return known ?? '';
    if (this.#machines.size >= LIMITS.hosts) {
      throw new LimitError(`too many machines: the limit is ${LIMITS.hosts} host names. Give those that failed.`);
    }
    const machine = apart || this.#first.has(formOf(name)) ? name : '';
    if (machine === '') this.#first.set(formOf(name), name);
    this.#machines.set(name, machine);
    return machine;
  }

  /** For one log: a function that takes its blocks of whole lines in turn, and parts them among the machines. */
  splitter(): (block: string, isLast: boolean) => { machine: string; text: string }[] {
    let current: string | undefined;
    let previous: { name: string; line: string } | undefined;
    let prefixed = false;
    let [held, above] = ['', ''];
    const isOpen = ({ name }: Run): boolean => !this.#machines.has(name) || this.#former.has(name);
    return (next, isLast) => {
      const block = held + next;
      const mayWait = !isLast && block.length < AHEAD_CHARACTERS;
      let runs = held && mayWait ? [] : runsIn(block, HOST);
      prefixed ||= runs.length > 0;
      if (!prefixed && block.includes('Attempting to register')) runs = runsIn(block, REGISTERING);
      held = mayWait && (held || current === undefined || runs.some(isOpen)) ? block : '';
      if (held) return [];
      const parts = [];
      let [start, unnamed]: [number, number?] = [0];
      for (const [index, run] of runs.entries()) {
        // Lines under a name that will not last go with those that follow.
        if (PLACEHOLDER.test(run.name) || this.#former.has(run.name)) {
          unnamed ??= run.start;
          continue;
        }
        if (previous && !this.#machines.has(run.name)) this.#meet(above, block, previous, run, runs.slice(index + 1));
        const machine = this.machineOf(run.name);
        if (current !== undefined && machine !== current) {
          parts.push({ machine: current, text: block.slice(start, (start = unnamed ?? run.start)) });
        }
        [current, previous, unnamed] = [machine, { name: run.name, line: lineAt(block, run.last) }, undefined];
      }
      above = block.slice(-NEAR_CHARACTERS);
      return [...parts, { machine: current ?? '', text: block.slice(start) }];
    };
  }

  /** A new name follows another in one log: is it another machine, or the same one renamed? */
  #meet(above: string, block: string, before: { name: string; line: string }, run: Run, later: Run[]): void {
    const near = (above + block.slice(0, run.start + NEAR_CHARACTERS)).slice(
      Math.max(0, above.length + run.start - NEAR_CHARACTERS),
    );
    const line = lineAt(block, run.start);
    const back = later.find(({ name }) => name === before.name);
    const overlaps = back !== undefined && soonAfter(line, lineAt(block, back.start));
    // A machine is renamed early in its boot, and its log goes on without a pause.
    const goesOn = soonAfter(before.line, line) && !NODE_AGENT.test(before.line);
    if (!SAME_DISK.test(near) && (overlaps || !goesOn)) return void this.machineOf(run.name, overlaps);
    const machine = this.machineOf(before.name);
    this.#machines.set(run.name, machine);
    this.#former.add(before.name);
    if (machine !== '') return;
    this.#first.delete(formOf(before.name));
    this.#first.set(formOf(run.name), run.name);
  }
}
