// What cloud-init makes of each part. It turns a script's CRLF into LF itself, so that is no fault here.
import * as z from 'zod';
import { fromBase64, withoutComments } from './encoding.js';
import { misspeltKeys, schemaFaults, stops, suspect, unknown, type Finding, type Part } from './findings.js';
import { readYaml } from './yaml.js';

export const SCRIPT = 'text/x-shellscript';
const CLOUD_CONFIG = 'text/cloud-config';
const JINJA = 'text/jinja2';
const WHAT = 'the cloud-config';
export const STARTS_JOIN = /\/etc\/eks\/bootstrap\.sh|\b(?:nodeadm|kubeadm|nodeup|k0s|k3s|rke2)\b/;

const OPENINGS: [RegExp, string][] = [
  [/^#!/, SCRIPT],
  [/^#cloud-config-(?:archive|jsonp)|^#include|^#part-handler/, 'text/x-include-url'],
  [/^#cloud-config/, CLOUD_CONFIG],
  [/^#cloud-boothook/, 'text/cloud-boothook'],
  [/^## ?template: ?jinja/, JINJA],
];
const HANDLED = /^text\/(?:x-shellscript|x-include|cloud-|jinja2|part-handler)/;

const command = z.union(
  [z.string(), z.array(z.unknown()), z.null()],
  'text or a list: quote a command that has a colon',
);
const file = z.object({
  path: z.string().optional(),
  content: z.union([z.string(), z.custom((value) => ArrayBuffer.isView(value))], 'text').nullish(),
  encoding: z.string().nullish(),
});
const schema = z
  .object({
    runcmd: z.array(command).nullish(),
    bootcmd: z.array(command).nullish(),
    write_files: z.array(file).nullish(),
  })
  .nullable();

/** For these types, cloud-init goes by the first line. */
export function withCloudInitType(part: Part): Part {
  if (!/^text\/(?:plain|x-shellscript)$|^application\/.*(?:zip|compress)/.test(part.type)) return part;
  const opening = part.text.trimStart().slice(0, 40).toLowerCase();
  // JavaScript takes a byte-order mark for white space. Python does not.
  const type = part.text.startsWith('\ufeff') ? undefined : OPENINGS.find(([pattern]) => pattern.test(opening))?.[1];
  return { ...part, type: type ?? part.type };
}

export const isForCloudInit = ({ type }: Part): boolean => HANDLED.test(type);

function reviewCloudConfig(part: Part): Finding[] {
  const {
    documents: [document, second],
    fault,
  } = readYaml(part, WHAT, 'python');
  if (!document) return fault ? [fault] : [];
  if (second) return [stops(part, second.lineOf([]), `${WHAT} has a second YAML document`, 'Make them one')];
  const files = (schema.safeParse(document.value).data?.write_files ?? []).flatMap(
    ({ path, content, encoding }, index) => {
      const line = document.lineOf(['write_files', index]);
      if (!path) return suspect(part, line, 'this entry of write_files has no path', 'Give it one');
      const text = typeof content === 'string' && /b(?:ase)?64/.test(encoding ?? '') ? fromBase64(content) : content;
      return typeof text === 'string' && /^#!.*\r\n/.test(text)
        ? suspect(
            part,
            line,
            'this file is a script with CRLF line ends, which cannot be run',
            'Save it with LF line ends',
          )
        : [];
    },
  );
  return [
    ...schemaFaults(document, WHAT, schema),
    ...misspeltKeys(document, [], ['runcmd', 'bootcmd', 'write_files']),
    ...files,
  ];
}

function reviewTemplate(part: Part): Finding[] {
  const text = part.text.replace(/^.*jinja.*/i, '').replace(/\{\{.{0,200}?\}\}/g, 'x');
  const isPlain = /^\s*#cloud-config\s/.test(text) && !/\{[%#{]/.test(text);
  return [
    unknown(
      part,
      1,
      'what this Jinja template renders to is not known',
      'Render it on a machine: `cloud-init devel render`',
    ),
    ...(isPlain ? reviewCloudConfig({ ...part, text }) : []),
  ];
}

/** `alone` says that nothing else could start the join. */
export function reviewPart(part: Part, alone: boolean): Finding[] {
  const { type, text } = part;
  if (text.trim() === '' || type === 'text/cloud-boothook') return [];
  if (type === CLOUD_CONFIG) return reviewCloudConfig(part);
  if (type === JINJA) return reviewTemplate(part);
  const needed = alone || STARTS_JOIN.test(withoutComments(text));
  const lost = (detail: string, advice: string) => [
    needed ? stops(part, 1, detail, advice) : unknown(part, 1, `${detail}; the join may not need it`, advice),
  ];
  if (type.startsWith(SCRIPT)) {
    if (text.startsWith('#!')) return [];
    return lost(
      'this script does not start with #!, so it cannot be run',
      'Make #!/bin/bash its very first characters',
    );
  }
  if (isForCloudInit(part))
    return [unknown(part, 1, 'what this part includes or changes is not read', 'Check that on its own')];
  return lost('cloud-init ignores a part of this Content-Type', `Use ${SCRIPT} or ${CLOUD_CONFIG}`);
}
