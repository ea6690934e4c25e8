// AL2023's NodeConfig. nodeadm merges the parts in order, and ignores keys that it does not know.
import * as z from 'zod';
import { readToml } from './bottlerocket.js';
import { fromBase64, isBase64 } from './encoding.js';
import { keysAt, misspeltKeys, schemaFaults, stops, type Document, type Finding, type Part } from './findings.js';
import { readYaml } from './yaml.js';

export const NODE_CONFIG = 'application/node.eks.aws';
export const GIVE_NODE_CONFIG =
  'Give it a NodeConfig (node.eks.aws/v1alpha1) with the name, endpoint, CA and CIDR of the cluster';
const REQUIRED = ['name', 'apiServerEndpoint', 'certificateAuthority', 'cidr'] as const;
const WHAT = 'the NodeConfig';

const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).nullish();
const text = z.string().nullish();
const list = z.array(z.string().nullable()).nullish();

const schema = z.object({
  apiVersion: z.literal('node.eks.aws/v1alpha1', 'node.eks.aws/v1alpha1'),
  kind: z.literal('NodeConfig', 'NodeConfig'),
  spec: section({
    cluster: section({
      name: text,
      apiServerEndpoint: text,
      certificateAuthority: z.string().refine(isBase64, 'base64').nullish(),
      cidr: text,
      enableOutpost: z.boolean().nullish(),
      id: text,
    }),
    kubelet: section({ flags: list, config: section({ maxPods: z.int().nullish(), clusterDNS: list }) }),
    containerd: section({
      config: z
        .string()
        .refine((toml) => !readToml({ type: '', text: toml, line: 1 }).fault, 'valid TOML')
        .nullish(),
    }),
    instance: section({ localStorage: section({ strategy: text, disabledMounts: list }) }),
    featureGates: z.record(z.string(), z.boolean().nullable()).nullish(),
  }),
});

/** Whether this text is meant to be one, however badly it is written. A script that writes one is not. */
export const looksLikeNodeConfig = (content: string): boolean =>
  /^(?:[ \t]*(?:#(?!!|cloud-).*|---[ \t]*)?\r?\n){0,50}\s{0,99}(?:\{\s*")?(?:apiVersion|kind|spec|metadata)"?:/.test(
    content,
  ) && /node\.eks\.aws|NodeConfig/i.test(content);

const isCidr = (written: string): boolean => z.cidrv4().or(z.cidrv6()).safeParse(written).success;
/** A template's variable that nothing filled in is still there. */
const isFilledIn = (written: string): boolean => !/[\s${}<>]/.test(written);

/** These are judged once the parts are merged, since a later part may correct them. */
const VALUES = [
  ['name', isFilledIn, 'a name', "Give the cluster's name"],
  ['apiServerEndpoint', isFilledIn, 'a URL', "Give the cluster's endpoint"],
  ['cidr', isCidr, 'a CIDR', "Give the cluster's service CIDR, such as 172.20.0.0/16"],
] as const;

/** `cluster` is how much they say of the cluster between them. `missing` is the fault, if nothing else says the rest. */
export function readNodeConfigs(parts: Part[]): {
  faults: Finding[];
  cluster: 'all' | 'some' | 'none';
  missing?: Finding;
} {
  const faults: Finding[] = [];
  const given = new Map<string, { value: unknown; document: Document }>();
  let last: Document | undefined;
  for (const written of parts) {
    const decoded = isBase64(written.text) && fromBase64(written.text);
    const part = decoded ? { ...written, text: decoded, encoded: true } : written;
    // Only the first document of a part is read.
    const {
      documents: [document = { part, value: null, lineOf: () => 1 }],
      fault,
    } = readYaml(part, WHAT);
    faults.push(...(fault ? [fault] : schemaFaults(document, WHAT, schema)));
    const cluster = schema.safeParse(document.value).data?.spec?.cluster ?? {};
    for (const [key, value] of Object.entries(cluster)) if (value) given.set(key, { value, document });
    const [misspelt] = [...misspeltKeys(document, [], ['spec']), ...misspeltKeys(document, ['spec'], ['cluster'])];
    const stray = [[], ['spec']].find((path) =>
      keysAt(document.value, path).some(
        (key) => key === 'apiServerEndpoint' || (key === 'cluster' && path.length === 0),
      ),
    );
    if (misspelt) faults.push(misspelt);
    else if (stray)
      faults.push(
        stops(
          part,
          document.lineOf([...stray, 'cluster']),
          "the cluster's settings are not under spec.cluster",
          'Indent them under spec.cluster',
        ),
      );
    if (REQUIRED.some((key) => key in cluster && cluster[key as keyof typeof cluster] !== '')) last = document;
  }
  if (last === undefined) return { faults, cluster: 'none' };

  for (const [key, isValid, kind, advice] of VALUES) {
    const found = given.get(key);
    if (!found || isValid(String(found.value))) continue;
    const line = found.document.lineOf(['spec', 'cluster', key]);
    faults.push(stops(found.document.part, line, `spec.cluster.${key} is not ${kind}`, advice));
  }
  const lacking = [...REQUIRED, ...(given.has('enableOutpost') ? ['id'] : [])].filter((key) => !given.has(key));
  if (lacking.length === 0) return { faults, cluster: 'all' };
  const names = lacking.map((key) => `spec.cluster.${key}`).join(', ');
  const missing = stops(
    last.part,
    last.lineOf(['spec', 'cluster']),
    `${WHAT} lacks ${names}`,
    `Set ${names}, spelt just so`,
  );
  return { faults, cluster: 'some', missing };
}
