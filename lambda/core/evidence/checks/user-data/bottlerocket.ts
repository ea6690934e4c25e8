// Bottlerocket's TOML. Its API refuses all of the settings for one wrong key or type.
import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import { isBase64 } from './encoding.js';
import {
  asSuspect,
  isMerged,
  keysAt,
  misspeltKeys,
  MOST_FINDINGS,
  namesNoCluster,
  schemaFaults,
  slipFor,
  stops,
  unknown,
} from './findings.js';
import type { Consumer, Document, Finding, Part, Path } from './findings.js';

export const GIVE_TOML =
  'Give it TOML with cluster-name, api-server and cluster-certificate under [settings.kubernetes]';
const REQUIRED = ['cluster-name', 'api-server', 'cluster-certificate'];
const KUBERNETES = ['settings', 'kubernetes'];

const words = (text: string) => text.trim().split(/\s+/);
/** As of Bottlerocket 1.54. */
const SECTIONS = words(`
  autoscaling aws boot bootstrap-commands bootstrap-containers cloudformation container-registry container-runtime
  container-runtime-plugins dns host-containers image-verifier-plugins kernel kubelet-device-plugins kubernetes metrics
  motd network ntp nvidia-container-runtime oci-defaults oci-hooks pki updates`);
const SETTINGS = words(`
  allowed-unsafe-sysctls api-server authentication-mode bootstrap-token cloud-provider cluster-certificate
  cluster-dns-ip cluster-domain cluster-name container-log-max-files container-log-max-size container-log-max-workers
  container-log-monitor-interval cpu-cfs-quota-enforced cpu-manager-policy cpu-manager-policy-options
  cpu-manager-reconcile-period credential-providers device-ownership-from-security-context event-burst event-qps
  eviction-hard eviction-max-pod-grace-period eviction-soft eviction-soft-grace-period hostname-override
  hostname-override-source ids-per-pod image-gc-high-threshold-percent image-gc-low-threshold-percent
  image-maximum-gc-age image-minimum-gc-age kube-api-burst kube-api-qps kube-reserved log-level
  max-parallel-image-pulls max-pods memory-manager-policy memory-manager-reserved-memory node-ip node-labels
  node-taints pod-infra-container-image pod-pids-limit provider-id registry-burst registry-qps reserved-cpus
  seccomp-default server-certificate server-key server-tls-bootstrap shutdown-grace-period
  shutdown-grace-period-for-critical-pods single-process-oom-kill standalone-mode static-pods system-reserved
  topology-manager-policy topology-manager-policy-options topology-manager-scope`);

const table = (shape: z.ZodRawShape) => z.object(shape).partial();
const texts = z.record(z.string(), z.string());
const schema = z.object({
  settings: table({
    kubernetes: table({
      'cluster-name': z.string().min(1, 'filled in'),
      'api-server': z.string().regex(/^[^\s{}<>]+$/, 'a URL'),
      'cluster-certificate': z.string().refine(isBase64, 'base64'),
      'max-pods': z.int(),
      'node-labels': texts,
      'node-taints': z.record(z.string(), z.union([z.string(), z.array(z.string())], 'text or a list')),
      'eviction-hard': texts,
      'kube-reserved': texts,
      'system-reserved': texts,
    }),
    'host-containers': z.record(z.string(), table({ enabled: z.boolean(), superpowered: z.boolean() })),
  }).optional(),
});

/** The parser gives no positions, so each key of the path is looked for from the line of the one before. */
function lineOfKey(text: string, path: Path): number {
  const keys = text.split('\n').map((line) => line.replace(/[=#].*/s, '').replace(/["'[\]\s]/g, ''));
  const next = (from: number, key: PropertyKey) =>
    Math.max(
      from,
      keys.findIndex((line, at) => at >= from && `.${line}.`.includes(`.${String(key)}.`)),
    );
  return path.reduce<number>(next, 0) + 1;
}

export function readToml(part: Part): { document?: Document; fault?: Finding } {
  try {
    const value = parse(part.text, { integersAsBigInt: 'asNeeded' });
    return { document: { part, value, lineOf: (path) => lineOfKey(part.text, path) } };
  } catch (error) {
    const repeated = error instanceof TomlError && /^.*redefine/.test(error.message);
    const detail = `it is not valid TOML${repeated ? ': a key or table is defined twice' : ''}`;
    const advice = repeated
      ? 'Define it once'
      : 'Correct the TOML: text needs straight quotes, and a key an equals sign';
    return { fault: stops(part, error instanceof TomlError ? error.line : 1, detail, advice) };
  }
}

function strangeKeys(document: Document, path: string[], known: string[]): Finding[] {
  const strangers = keysAt(document.value, path).filter((key) => !known.includes(key) && !slipFor(key, known));
  return [
    ...misspeltKeys(document, path, known),
    ...strangers.slice(0, MOST_FINDINGS).map((key) => {
      const at = [document.part, document.lineOf([...path, key])] as const;
      return SETTINGS.includes(key)
        ? stops(...at, `${key} is not under [settings.kubernetes]`, 'Move it there')
        : unknown(...at, 'this setting is not known to joinwatch', 'Check that your Bottlerocket release has it');
    }),
  ];
}

export function reviewBottlerocket(whole: Part, consumer: Consumer): Finding[] {
  const { document, fault } = readToml(whole);
  if (!document) return fault ? [fault] : [];
  const { value } = document;
  if (!keysAt(value).includes('settings') && (keysAt(value).length > 0 || !isMerged(consumer)))
    return [stops(whole, document.lineOf(keysAt(value).slice(0, 1)), 'it has no [settings] table', GIVE_TOML)];
  const overwritten = consumer.mergedBy === 'karpenter' ? REQUIRED : [];
  const findings = [
    ...schemaFaults(document, 'the TOML', schema).filter(
      ({ detail }) => !overwritten.some((key) => detail.includes(key)),
    ),
    ...misspeltKeys(document, [], ['settings']),
    ...strangeKeys(document, ['settings'], SECTIONS),
    ...strangeKeys(document, KUBERNETES, SETTINGS),
  ];
  if (isMerged(consumer)) return findings;

  const given = keysAt(value, KUBERNETES);
  // With a bootstrap token, the name is not needed to sign in.
  const needed = given.includes('bootstrap-token') ? REQUIRED.slice(1) : REQUIRED;
  const lacking = needed.filter((key) => !given.includes(key));
  if (lacking.length === 0) return findings;
  const detail = `it does not set ${lacking.map((key) => `settings.kubernetes.${key}`).join(', ')}`;
  const line = document.lineOf(KUBERNETES);
  if (keysAt(value, ['settings']).some((key) => key.startsWith('bootstrap-')))
    return [...findings, unknown(whole, line, `${detail}, which a bootstrap container or command might`, GIVE_TOML)];
  if (lacking.length < needed.length) return [...findings, stops(whole, line, detail, GIVE_TOML)];
  // The image may carry user data of its own.
  return [...findings, asSuspect(namesNoCluster(whole, consumer, detail, GIVE_TOML))];
}
