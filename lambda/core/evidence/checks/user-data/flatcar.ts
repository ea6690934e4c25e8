// Flatcar: Ignition reads JSON, and leaves scripts and cloud-configs to coreos-cloudinit. Anything else stops the boot.
import { parse, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { asSuspect, keysAt, lineAt, schemaFaults, stops, suspect, unknown } from './findings.js';
import type { Consumer, Finding, Part } from './findings.js';
import { readMime } from './mime.js';
import { bomFault, wrongFormat, type UserData } from './text.js';
import { readYaml } from './yaml.js';

/** Before this release, Ignition stops the boot on MIME. The first stable one after it is 3760. */
const FIRST_WITH_MIME = 3637;
const VERSIONS = /^(?:2\.[0-4]\.0|3\.[0-6]\.0|3\.\d\.0-experimental)$/;
const WHAT = 'the Ignition config';

const listOf = (shape: z.ZodRawShape) => z.array(z.object(shape)).nullish();
const entries = listOf({ path: z.string().startsWith('/', 'an absolute path'), mode: z.int().nullish() });
const schema = z.object({
  ignition: z.object({ version: z.string().regex(VERSIONS, 'a version that Flatcar knows, from 2.0.0 to 3.6.0') }),
  storage: z.object({ files: entries, directories: entries, links: entries }).nullish(),
  systemd: z
    .object({
      units: listOf({
        name: z.string().regex(/\.[a-z]+$/, 'a name with a suffix such as .service'),
        enabled: z.boolean().nullish(),
        contents: z.string().nullish(),
      }),
    })
    .nullish(),
});

function reviewIgnition(part: Part): Finding[] {
  const errors: ParseError[] = [];
  const value: unknown = parse(part.text, errors, { disallowComments: true });
  const [error] = errors;
  if (error) return [stops(part, lineAt(part.text, error.offset), `${WHAT} is not valid JSON`, 'Correct the JSON')];
  if (keysAt(value).includes('ignitionVersion'))
    return [unknown(part, 1, 'a version 1 config is not read', 'Use version 3')];
  const document = { part, value, lineOf: readYaml(part, WHAT).documents[0]?.lineOf ?? (() => 1) };
  const fetches = /"(?:merge|append|replace)":[[{]+[^\]]{0,500}"source":"/.test(JSON.stringify(value));
  const more = unknown(
    part,
    document.lineOf(['ignition', 'config']),
    'the config that it points to is not read',
    'Check that on its own',
  );
  return [...schemaFaults(document, WHAT, schema), ...(fetches ? [more] : [])];
}

function reviewPart(part: Part): Finding[] {
  const { type, text } = part;
  if (type === 'text/cloud-config' || text.startsWith('#cloud-config')) {
    const { fault } = readYaml(part, 'the cloud-config');
    return fault ? [fault] : [];
  }
  if (/^#!.*\r\n/.test(text))
    return [
      suspect(
        part,
        1,
        'the script has CRLF line ends, which Flatcar hands to bash as they are',
        'Save it with LF line ends',
      ),
    ];
  return type === 'text/x-shellscript' && !text.startsWith('#!')
    ? [stops(part, 1, 'this script does not start with #!', 'Make #!/bin/bash its very first characters')]
    : [];
}

export function reviewFlatcar(data: UserData, { release }: Consumer): Finding[] {
  const { whole, format } = data;
  if (data.bom) return [bomFault(data)];
  if (format === 'json')
    return data.gzipped
      ? [stops(whole, 1, 'Ignition does not unpack gzip on EC2', 'Give it uncompressed')]
      : reviewIgnition(whole);
  if (/^(?:#!|#cloud-config[^\S\n]*(?:\n|$))/.test(whole.text)) return reviewPart(whole);
  if (format === 'mime') {
    const advice = 'Use Flatcar 3760 or later, or give it a single script';
    if (release === undefined) {
      const detail = 'it is MIME multipart, which stops the boot of any Flatcar before 3760';
      return [suspect(whole, 1, detail, `${advice}. If yours is later, say so, as in --os flatcar:4081`)];
    }
    if (release < FIRST_WITH_MIME)
      return [stops(whole, 1, 'it is MIME multipart, which Ignition in this Flatcar release cannot parse', advice)];
    const { parts, findings } = readMime(whole, true);
    return [...findings, ...parts.flatMap(reviewPart).map(asSuspect)];
  }
  if (/^variant: /m.test(whole.text))
    return [
      stops(
        whole,
        1,
        'it is a Butane config, which Ignition cannot read',
        'Turn it into JSON: `butane --strict config.yaml`',
      ),
    ];
  const but = 'Flatcar needs JSON, or #! or #cloud-config as the very first characters';
  return [wrongFormat(data, but, 'Give it an Ignition config, a script or a cloud-config')];
}
