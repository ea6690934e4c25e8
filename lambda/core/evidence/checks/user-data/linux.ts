// Amazon Linux and Ubuntu: cloud-init reads the user data, and on AL2023 so does nodeadm.
import { partition } from 'es-toolkit';
import { isForCloudInit, reviewPart, SCRIPT, STARTS_JOIN, withCloudInitType } from './cloud-init.js';
import { BASE64_RUN, fromBase64, layersOf, withoutComments } from './encoding.js';
import { asSuspect, isMerged, keysAt, lineAt, namesNoCluster, stops, unknown } from './findings.js';
import type { Consumer, Finding, Part } from './findings.js';
import { readMime, type Message } from './mime.js';
import { GIVE_NODE_CONFIG, looksLikeNodeConfig, NODE_CONFIG, readNodeConfigs } from './nodeadm.js';
import { bomFault, formatOf, wrongFormat, type UserData } from './text.js';
import { readYaml } from './yaml.js';

const BOOTSTRAP = '/etc/eks/bootstrap.sh';
const RUN_BOOTSTRAP = `Run ${BOOTSTRAP} in it, or use an AL2023 image`;
/** What comes before the script's path where it is edited or looked for, not run. */
const NOT_A_CALL = /\b(?:sed|grep|cat|cp|mv|chmod|echo|ls)\s(?:(?!&&|; ).)*$|(?:\[|test) +(?:! +)?-[efx] +["']?$/;
const OTHER_INSTALLER = /\b(?:kubeadm|nodeup|k0s|k3s|rke2)\b/;

const callsBootstrap = (line: string): boolean =>
  line.includes(BOOTSTRAP) && !NOT_A_CALL.test(line.slice(0, line.lastIndexOf(BOOTSTRAP)).slice(-300));
const lineOfCall = (text: string): number => withoutComments(text).split('\n').findIndex(callsBootstrap) + 1;

function bootstrapCall(part: Part): Finding[] {
  const embedded = () => [...part.text.matchAll(BASE64_RUN)].find(([run]) => lineOfCall(layersOf(run).text) > 0)?.index;
  const offset = lineOfCall(part.text) > 0 ? undefined : embedded();
  const line = offset === undefined ? lineOfCall(part.text) : lineAt(part.text, offset);
  return line > 0
    ? [stops(part, line, `it runs ${BOOTSTRAP}, which AL2023 replaced with nodeadm`, GIVE_NODE_CONFIG)]
    : [];
}

function partsOf(data: UserData, { os, mergedBy }: Consumer): Message {
  const { whole, format } = data;
  const only = (type: string): Message => ({ parts: [{ ...whole, type }], findings: [] });
  const refuse = (fault: Finding): Message => ({ parts: [], findings: [fault] });
  // nodeadm's YAML parser alone skips a byte-order mark.
  if (data.bom && format !== 'node-config') return refuse(bomFault(data));
  if (format === 'mime') {
    const isForNodeadm = os === 'al2023' && /node\.eks\.aws/.test(whole.text);
    const message = readMime(whole, isForNodeadm || mergedBy === 'karpenter');
    if (mergedBy === 'karpenter' || /mime-version:/i.test(whole.text.slice(0, 4096))) return message;
    const [kept, lost] = partition(message.parts, ({ type }) => type === NODE_CONFIG);
    const fault = stops(whole, 1, 'without a MIME-Version header, cloud-init reads no part', 'Add MIME-Version: 1.0');
    return {
      parts: kept,
      findings: [...message.findings, ...(lost.length === 0 ? [] : [kept.length > 0 ? asSuspect(fault) : fault])],
    };
  }
  if (mergedBy === 'eks' && os !== 'ubuntu')
    return refuse(
      wrongFormat(data, 'a managed node group takes only MIME multipart', 'Make it a part of a MIME message'),
    );
  if (format === 'node-config') return only(NODE_CONFIG);
  if (mergedBy === 'karpenter' && format !== 'toml') {
    const isMapping = keysAt(readYaml(whole, '').documents[0]?.value).length > 0;
    if (os !== 'al2023' || !isMapping) return only(SCRIPT);
    const detail = 'it parses as a YAML mapping, so Karpenter hands it to nodeadm as a NodeConfig';
    return refuse(stops(whole, 1, detail, 'Make it a part of a MIME message'));
  }
  if (isForCloudInit(withCloudInitType(whole))) return only(whole.type);
  const advice = `Start it with #!, #cloud-config or MIME headers${os === 'al2023' ? ', or make it a NodeConfig' : ''}`;
  return refuse(wrongFormat(data, 'cloud-init ignores that', advice));
}

function reviewAl2023(data: UserData, consumer: Consumer, configs: Part[], others: Part[]): Finding[] {
  const { faults, cluster, missing } = readNodeConfigs(configs);
  // A script may write more to /etc/eks/nodeadm.d, or run nodeadm on a file of its own.
  const scripted = others.some(({ text }) => /\bNodeConfig\b|\bnodeadm\b/.test(withoutComments(layersOf(text).text)));
  if (faults.length > 0) return scripted ? faults.map(asSuspect) : faults;
  if (scripted) {
    const detail = 'the NodeConfig that a script or file gives to nodeadm is not read';
    return cluster === 'all' ? [] : [unknown(data.whole, 1, detail, 'Check that NodeConfig on its own')];
  }
  const calls = others.flatMap(bootstrapCall);
  // nodeadm goes on after a script has failed, but without the settings that the script was to make.
  if (cluster === 'all' || isMerged(consumer)) return consumer.planned ? calls.map(asSuspect) : [];
  if (missing || calls.length > 0) return [...(missing ? [missing] : []), ...calls];
  return noJoin(
    data,
    consumer,
    others,
    configs.length > 0 ? 'its NodeConfig has no spec.cluster' : 'it holds no NodeConfig',
    GIVE_NODE_CONFIG,
  );
}

function noJoin(data: UserData, consumer: Consumer, others: Part[], detail: string, advice: string): Finding[] {
  if (data.downloads || OTHER_INSTALLER.test(data.live)) return [];
  const finding = namesNoCluster(data.whole, consumer, detail, advice);
  return [others.length > 0 ? asSuspect(finding) : finding];
}

function reviewJoin(data: UserData, consumer: Consumer, configs: Part[], others: Part[]): Finding[] {
  const { os } = consumer;
  if (os === 'al2023') return reviewAl2023(data, consumer, configs, others);
  if (isMerged(consumer) || data.live.includes(BOOTSTRAP)) return [];
  const [config] = configs;
  if (config && !data.downloads) {
    const detail = `it is for nodeadm, which ${os === 'al2' ? 'Amazon Linux 2' : 'this system'} does not have`;
    const fault = stops(config, 1, detail, RUN_BOOTSTRAP);
    return [others.length > 0 ? asSuspect(fault) : fault];
  }
  if (os === 'al2') return noJoin(data, consumer, others, `it does not run ${BOOTSTRAP}`, RUN_BOOTSTRAP);
  if (data.downloads || STARTS_JOIN.test(data.live)) return [];
  return [
    unknown(data.whole, 1, 'no known command in it starts a join', 'Check that it, the image or an installer does'),
  ];
}

export function reviewLinux(data: UserData, consumer: Consumer): Finding[] {
  // Both cloud-init and nodeadm undo one more layer of base64 than EC2 does.
  const inner = data.format === 'base64' ? fromBase64(data.whole.text) : null;
  if (inner !== null && !['base64', 'other'].includes(formatOf(inner)))
    return reviewLinux({ ...data, format: formatOf(inner), whole: { ...data.whole, text: inner } }, consumer);

  const { parts, findings } = partsOf(data, consumer);
  if (findings.length > 0 && (parts.length === 0 || findings.some(({ weight }) => weight !== 'suspect')))
    return findings;
  const [configs, rest] = partition(parts, ({ type }) => type === NODE_CONFIG);
  const [mislabelled, others] = partition(rest.map(withCloudInitType), ({ text }) => looksLikeNodeConfig(text));
  const alone = parts.length === 1 && !isMerged(consumer) && (data.format !== 'mime' || consumer.mergedBy === 'none');
  const faults = [
    ...mislabelled.map((part) =>
      stops(
        part,
        1,
        'nodeadm ignores a NodeConfig in a part of another type',
        `Give the part Content-Type: ${NODE_CONFIG}`,
      ),
    ),
    ...others.flatMap((part) => reviewPart(part, alone)),
  ].map((fault) => (alone ? fault : asSuspect(fault)));
  const join = reviewJoin(data, consumer, configs, others);
  // A part that cannot be read may be the very one that starts the join.
  const isBroken = faults.some(({ weight }) => weight !== 'unknown');
  return [...findings, ...faults, ...join.filter(({ cause }) => !(isBroken && cause))];
}
