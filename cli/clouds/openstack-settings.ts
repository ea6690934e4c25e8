// The cloud that `openstack` would use: from OS_* variables, and from clouds.yaml with its companions.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { attempt, mapKeys, merge, pick, pickBy } from 'es-toolkit';
import { parse, YAMLParseError } from 'yaml';
import * as z from 'zod';
import { readText } from '../../lambda/adapters/documents.js';
import { quote } from '../../lambda/core/config/wording.js';
import { InputError } from '../../lambda/core/util/errors.js';

/** By the names of clouds.yaml, with those of `auth` among the rest. */
export type Settings = Partial<Record<string, string>>;

const cloudsSchema = z
  .record(
    z.string(),
    z.looseObject({
      auth: z.record(z.string(), z.unknown()).nullish(),
      regions: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])).nullish(),
    }),
  )
  .nullish();
const fileSchema = z.object({ clouds: cloudsSchema, 'public-clouds': cloudsSchema }).nullable();

/** The first file of this name that exists. */
function readClouds(name: string, given?: string) {
  const home = [process.env.XDG_CONFIG_HOME, join(homedir(), '.config')];
  const folders = ['.', ...[...home, '/etc/xdg', '/etc'].flatMap((each) => (each ? join(each, 'openstack') : []))];
  const usual = folders.flatMap((folder) => ['yaml', 'yml', 'json'].map((type) => join(folder, `${name}.${type}`)));
  const path = given || usual.find((each) => existsSync(each));
  const text = path ? readText(path) : '';
  // Every value stays text: a password or an id may look like a number.
  const options = { schema: 'failsafe', customTags: ['null' as const], merge: true, logLevel: 'error' as const };
  const [error, file] = attempt(() => fileSchema.parse(parse(text, options)));
  if (!error) return file?.clouds ?? file?.['public-clouds'] ?? {};
  // The parser's own message quotes the file, which holds passwords.
  const line = error instanceof YAMLParseError && error.linePos?.[0].line;
  throw new InputError(`${path}: ${line ? `line ${line} is not YAML` : 'it is not a list of clouds'}.`);
}

const tidy = (settings: Record<string, unknown>) =>
  mapKeys(
    pickBy(settings, (value) => typeof value === 'string' && value !== ''),
    (_, key) =>
      key
        .toLowerCase()
        .replaceAll('-', '_')
        .replace(/^os_/, '')
        .replace(/^tenant_/, 'project_'),
  ) as Settings;

export function findSettings({ env } = process): Settings {
  const variables = tidy(pickBy(env, (_, key) => String(key).startsWith('OS_')));
  if (!variables.cloud && variables.auth_url) return variables;

  const clouds = merge(
    readClouds('clouds', env.OS_CLIENT_CONFIG_FILE),
    readClouds('secure', env.OS_CLIENT_SECURE_FILE),
  );
  const names = Object.keys(clouds);
  const name = variables.cloud ?? (names.length === 1 ? names[0] : undefined);
  const own = name === undefined ? undefined : clouds[name];
  if (!own) {
    const lack = name
      ? `OS_CLOUD is ${quote(name)}, which no clouds.yaml has`
      : 'neither OS_AUTH_URL nor OS_CLOUD is set';
    const known = names.length > 0 ? ` There are: ${names.join(', ')}.` : '';
    throw new InputError(`there are no credentials for OpenStack, since ${lack}.${known}`);
  }
  const profile = typeof own.profile === 'string' ? readClouds('clouds-public')[own.profile] : undefined;
  const cloud = merge(profile ?? {}, own);
  return {
    region_name: cloud.regions?.[0],
    // Variables fill in what the file lacks, such as the password, and may choose another way to the same cloud.
    ...variables,
    ...tidy(cloud),
    ...tidy(cloud.auth ?? {}),
    ...pick(variables, ['region_name', 'interface', 'cacert']),
  };
}
