// Talos's machine configuration: one v1alpha1 document, and any number that have a kind.
import * as z from 'zod';
import {
  keysAt,
  misspeltKeys,
  MOST_FINDINGS,
  schemaFaults,
  stops,
  unknown,
  type Document,
  type Finding,
  type Part,
} from './findings.js';
import { readYaml } from './yaml.js';

const WHAT = 'the machine configuration';
const VALIDATE = 'Run `talosctl validate --mode cloud --config worker.yaml`';
const TOP_LEVEL = ['version', 'debug', 'persist', 'machine', 'cluster'];

const machine = z.object({
  type: z.enum(['worker', 'controlplane', 'init', 'join', ''], 'worker or controlplane').nullish(),
  token: z.string().nullish(),
});
const base = z.object({ version: z.literal('v1alpha1', 'v1alpha1').optional(), machine });
const withEndpoint = base.extend({
  cluster: z.object({ controlPlane: z.object({ endpoint: z.url({ protocol: /^https?$/, error: 'a URL' }) }) }),
});

export function reviewTalos(whole: Part): Finding[] {
  const { documents, fault } = readYaml(whole, WHAT, 'talos');
  if (fault) return [fault];
  const hasKind = ({ value }: Document) => keysAt(value).includes('kind');
  const [main, second] = documents.filter((document) => document.value !== null && !hasKind(document));
  if (second) return [stops(whole, second.lineOf([]), 'this second document has no kind', VALIDATE)];
  if (!main) return [unknown(whole, 1, 'it has no v1alpha1 document, so the rest must come from elsewhere', VALIDATE)];
  // From Talos 1.14 the endpoint has a document of its own.
  const schema = /^kind: ["']?KubeClusterConfig/m.test(whole.text) ? base : withEndpoint;
  const strangers = keysAt(main.value).filter((key) => !TOP_LEVEL.includes(key));
  return [
    ...strangers
      .slice(0, MOST_FINDINGS)
      .map((key) => stops(whole, main.lineOf([key]), 'Talos knows no such key at the top level', VALIDATE)),
    ...misspeltKeys(main, ['machine'], ['type', 'token', 'kubelet', 'network', 'install', 'certSANs', 'features']),
    ...misspeltKeys(main, ['cluster'], ['controlPlane', 'clusterName', 'network', 'token', 'secret', 'discovery']),
    ...schemaFaults(main, WHAT, schema),
    unknown(whole, 1, 'only its syntax, machine type and endpoint are checked', VALIDATE),
  ];
}
