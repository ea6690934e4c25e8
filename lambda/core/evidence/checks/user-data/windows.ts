// Windows: EC2Launch runs what stands between its tags, or the tasks of a YAML document.
import * as z from 'zod';
import {
  isMerged,
  lineAt,
  namesNoCluster,
  schemaFaults,
  stops,
  unknown,
  type Consumer,
  type Finding,
} from './findings.js';
import { wrongFormat, type UserData } from './text.js';
import { readYaml } from './yaml.js';

const WHAT = 'the EC2Launch document';
const ADD_TAGS = 'Put the script between <powershell> and </powershell>';
const POWERSHELL = /\$\w|\b[A-Z][a-z]+-[A-Z]/;
const tasks = z.object({ tasks: z.array(z.object({ task: z.string() })) });

export function reviewWindows(data: UserData, consumer: Consumer): Finding[] {
  const { whole, format } = data;
  const { text } = whole;
  if (/^(?:version|tasks):/m.test(text) && format === 'other') {
    const { documents, fault } = readYaml(whole, WHAT);
    return fault ? [fault] : documents.flatMap((document) => schemaFaults(document, WHAT, tasks));
  }
  if (/^(?:#ps1|rem cmd)/i.test(text))
    return [unknown(whole, 1, 'only Cloudbase-Init runs this', 'Check that the image has it')];
  const opened = ['powershell', 'script']
    .map((tag) => ({ tag, at: text.search(new RegExp(`<${tag}>`, 'i')) }))
    .filter(({ at }) => at >= 0);
  if (opened.length === 0 && format === 'other') {
    // Whoever adds the call of the bootstrap script also puts the tags around it.
    if (isMerged(consumer)) return [];
    if (consumer.mergedBy === undefined && POWERSHELL.test(text) && !/EKSBootstrap|kubelet|kubeadm/i.test(text))
      return [namesNoCluster(whole, consumer, 'it has no tags and starts no join', ADD_TAGS)];
  }
  if (opened.length === 0) return [wrongFormat(data, 'EC2Launch runs only what stands between its tags', ADD_TAGS)];
  return opened
    .filter(({ tag, at }) => !text.slice(at).toLowerCase().includes(`</${tag}>`))
    .map(({ tag, at }) => stops(whole, lineAt(text, at), `<${tag}> is never closed`, `End the script with </${tag}>`));
}
