// A cluster: the count first, then one paragraph for each cause, the commonest first.
import { group as groupBy } from 'd3-array';
import { uniqBy } from 'es-toolkit';
import { findCause, findDefinition } from '../../lambda/core/diagnosis/catalogue.js';
import { setupOf } from '../../lambda/core/diagnosis/setup.js';
import { stepsFor } from '../../lambda/core/diagnosis/verdict/wording.js';
import { clip, oneLine, plural } from '../../lambda/core/util/strings.js';
import type { Scan, ScannedInstance, StrayNode } from '../live/scan.js';
import { style } from '../terminal.js';
import { blindness, gapsBlock } from './check.js';
import { ago, block, columns, paragraphs, prose } from './layout.js';

const MAX_ROWS_ON_SCREEN = 10;
const MAX_GAPS = 4;
const MAX_LINE_LENGTH = 300;

/** `flags` are those that `check` needs to see what the scan saw. */
export function renderScan(scan: Scan, flags: string[]): string {
  const now = Date.parse(scan.scannedAt);
  const faulty = scan.instances.filter(({ cause }) => cause !== null);
  const hasControlPlane = (members: ScannedInstance[]) => Number(members.some(({ controlPlane }) => controlPlane));
  const causes = [...groupBy(faulty, ({ cause }) => cause ?? '')].sort(
    ([, a], [, b]) => hasControlPlane(b) - hasControlPlane(a) || b.length - a.length,
  );
  const innocent = (wanted: string) => scan.instances.filter(({ cause, state }) => cause === null && state === wanted);
  const example = faulty.find(({ diagnosis }) => diagnosis !== null);
  const gaps = uniqBy(
    scan.instances.flatMap(({ gaps }) => gaps),
    ({ why }) => why,
  );
  return paragraphs(
    headline(scan),
    ...causes.map(([cause, members]) => causeBlock(cause, members, now)),
    ...[...groupBy(scan.nodes, ({ cause }) => cause)].map(([cause, nodes]) => nodesBlock(cause, nodes, scan.provider)),
    block('Still starting', rows(innocent('starting'), now)),
    block('No Node expected', rows(innocent('ignored'), now)),
    gapsBlock(gaps.slice(0, process.stdout.isTTY ? MAX_GAPS : undefined)),
    process.stdout.isTTY && gaps.length > MAX_GAPS && more(gaps.length - MAX_GAPS),
    example !== undefined &&
      prose(`For all about one instance: \`joinwatch check ${[example.instanceId, ...flags].join(' ')}\``),
  );
}

function headline({ cluster, clusterError, counts, nodes, instances }: Scan): string {
  if (clusterError !== null) {
    const read = instances.filter(({ diagnosis }) => diagnosis !== null).length;
    const found = instances.some(({ cause }) => cause !== null) ? '' : ' What could be read shows no cause.';
    return paragraphs(
      blindness(
        `it is unknown which of the ${plural(counts.unseen, 'instance')} of ${cluster} are Nodes`,
        clusterError,
      ),
      read > 0 &&
        prose(
          `Investigated ${plural(read, 'instance')}: any of the control plane, and the newest of each group.${found}`,
        ),
    );
  }
  const expected = counts.ready + counts.starting + counts.failing;
  const strays = (wanted: StrayNode['cause'], lack: string) => {
    const count = nodes.filter(({ cause }) => cause === wanted).length;
    return count > 0 && `${plural(count, 'Node')} without ${lack}`;
  };
  const parts = [
    expected === 0
      ? 'no instance that should be a Node'
      : `${counts.ready.toLocaleString('en-US')} of ${plural(expected, 'instance')} Ready`,
    counts.failing > 0 && `${counts.failing.toLocaleString('en-US')} failing`,
    counts.starting > 0 && `${counts.starting.toLocaleString('en-US')} starting`,
    strays('stale-node', 'an instance'),
    strays('node-uninitialized', 'a providerID'),
  ];
  const text = `${cluster}: ${parts.filter(Boolean).join(', ')}`;
  const faulty = counts.failing > 0 || [...instances, ...nodes].some(({ cause }) => cause !== null);
  return style.bold(faulty ? style.red(`✗ ${text}`) : style.green(`✓ ${text}`));
}

function causeTitle(cause: string, count: string): string {
  const title = cause === 'unknown' ? 'No cause found' : (findCause(cause)?.title ?? cause);
  return `${title}  ${style.dim(`${cause} · ${count}`)}`;
}

function causeBlock(cause: string, members: ScannedInstance[], now: number): string {
  const examined = members.filter(({ diagnosis }) => diagnosis !== null);
  const diagnosis = (examined.find(({ confidence }) => confidence === 'high') ?? examined[0])?.diagnosis;
  const sampled = examined.length < members.length ? `, ${examined.length} investigated` : '';
  const explanation =
    diagnosis && diagnosis.cause === cause
      ? [
          prose(diagnosis.summary, 2),
          ...diagnosis.evidence
            .slice(0, 1)
            .map(
              ({ source, line, text }) =>
                `${style.cyan(`${oneLine(source)}:${line}`)}  ${clip(oneLine(text), MAX_LINE_LENGTH)}`,
            ),
          ...diagnosis.nextSteps.slice(0, 1).map((step) => `${style.bold('Next:')} ${prose(step, 8)}`),
        ]
      : [];
  return block(causeTitle(cause, plural(members.length, 'instance') + sampled), [
    ...explanation,
    ...rows([...examined, ...members.filter(({ diagnosis }) => diagnosis === null)], now),
  ]);
}

const more = (count: number) =>
  style.dim(`  and ${count.toLocaleString('en-US')} more; a pipe or --json gets them all`);

/** A pipe gets every row, for grep. */
function shortened(lines: string[][]): string[] {
  const shown = columns(process.stdout.isTTY ? lines.slice(0, MAX_ROWS_ON_SCREEN) : lines).map((line) => `- ${line}`);
  return lines.length > shown.length ? [...shown, more(lines.length - shown.length)] : shown;
}

function rows(instances: ScannedInstance[], now: number): string[] {
  return shortened(
    instances.map(
      ({ instanceId, name, group, controlPlane, launchedAt, failure, ignoredBecause, state, countedWith }) => [
        instanceId,
        ...(name === undefined ? [] : [oneLine(name)]),
        oneLine(group ?? '') + (controlPlane ? ' (control plane)' : ''),
        `launched ${ago(launchedAt, now)}`,
        failure ?? ignoredBecause ?? state,
        countedWith === null ? '' : style.dim('counted with the sample'),
      ],
    ),
  );
}

function nodesBlock(cause: StrayNode['cause'], nodes: StrayNode[], provider: Scan['provider']): string {
  const lines = shortened(
    nodes.map(({ name, ready, providerId }) => [
      name,
      ready ? 'Ready' : 'NotReady',
      oneLine(providerId ?? 'no providerID'),
    ]),
  );
  if (cause === null)
    return block('Nodes without an instance in this account and region, and not known to be at fault', lines);
  // The runbooks' commands are for AWS.
  const setup = setupOf(null, { known: { cloud: provider } }, () => false, true);
  const steps =
    provider === 'aws'
      ? [`\`joinwatch explain ${cause}\``]
      : stepsFor(findDefinition(cause)?.steps ?? [], setup, { node: nodes.length === 1 ? nodes[0]?.name : undefined });
  return block(causeTitle(cause, plural(nodes.length, 'Node')), [
    prose(findCause(cause)?.meaning ?? '', 2),
    ...steps.map((step) => `${style.bold('Next:')} ${prose(step, 8)}`),
    ...lines,
  ]);
}
