// Signs in to OpenStack with Keystone v3, and finds Nova in the catalogue.
import { homedir } from 'node:os';
import { uniq } from 'es-toolkit';
import * as z from 'zod';
import { readText } from '../../lambda/adapters/documents.js';
import { quote } from '../../lambda/core/config/wording.js';
import { InputError, ServiceError } from '../../lambda/core/util/errors.js';
import { asEndpoint, requestJson, type Request } from './http.js';
import type { Settings } from './openstack-settings.js';

const endpointSchema = z.object({
  interface: z.string(),
  region: z.string().nullish(),
  region_id: z.string().nullish(),
  url: z.string(),
});
const catalogSchema = z.array(z.object({ type: z.string(), endpoints: z.array(endpointSchema) })).default([]);
const tokenSchema = z.object({ token: z.object({ catalog: catalogSchema }) });

/** To mask a shorter one would garble the words of a log. */
const isDistinctive = (secret: string) => secret.length >= 8;

/** The `auth` of Keystone's request, and the secret in it. */
function credentialsIn(settings: Settings): { auth: object; secret: string } {
  const need = (key: string): string => {
    if (settings[key]) return settings[key];
    throw new InputError(
      `the credentials for OpenStack are not complete. Set OS_${key.toUpperCase()}, or ${key} in clouds.yaml.`,
    );
  };
  const domainOf = (owner: string) => {
    const [id, name] = [settings[`${owner}_domain_id`], settings[`${owner}_domain_name`]];
    if (id ?? name) return id ? { id } : { name };
    const shared = settings.domain_name ?? settings.default_domain_name;
    return shared && !settings.domain_id
      ? { name: shared }
      : { id: settings.domain_id ?? settings.default_domain ?? 'default' };
  };
  const user = () =>
    settings.user_id ? { id: settings.user_id } : { name: need('username'), domain: domainOf('user') };
  const { project_id: id, project_name: name, password, application_credential_id: credential } = settings;
  // Without a project, Keystone takes the user's default one.
  const scope = id ? { project: { id } } : name && { project: { name, domain: domainOf('project') } };
  const by = (method: string, proof: object) => ({ identity: { methods: [method], [method]: proof } });

  const hasCredential = credential ?? settings.application_credential_secret;
  const implied = password
    ? 'password'
    : hasCredential
      ? 'applicationcredential'
      : settings.token
        ? 'token'
        : 'password';
  const type = settings.auth_type?.replace(/^v3/, '') ?? implied;
  if (type === 'applicationcredential') {
    const secret = need('application_credential_secret');
    const { application_credential_name: name } = settings;
    const which = name && !credential ? { name, user: user() } : { id: need('application_credential_id') };
    return { secret, auth: by('application_credential', { ...which, secret }) };
  }
  if (type !== 'password' && type !== 'token')
    throw new InputError(
      `joinwatch cannot sign in to OpenStack by ${quote(settings.auth_type)}. Use an application credential.`,
    );
  const secret = need(type);
  return {
    secret,
    auth: { ...by(type, type === 'token' ? { id: secret } : { user: { ...user(), password: secret } }), scope },
  };
}

function tlsOf({ cacert, cert, key = cert, verify, insecure }: Settings) {
  const read = (path?: string) => path && readText(path.replace(/^~(?=\/)/, homedir()));
  const skips = /^(?:false|no)$/i.test(verify ?? '') || /^(?:true|yes)$/i.test(insecure ?? '');
  return { ca: read(cacert), cert: read(cert), key: read(key), rejectUnauthorized: !skips };
}

function findNova(catalog: z.infer<typeof catalogSchema>, settings: Settings): { url: string; region: string } {
  const kind = (settings.interface ?? settings.endpoint_type ?? 'public').replace(/URL$/, '');
  const all = catalog
    .flatMap(({ type, endpoints }) => (type === 'compute' ? endpoints : []))
    .filter((endpoint) => endpoint.interface === kind)
    .map(({ url, region_id, region }) => ({ url, region: region_id ?? region ?? '' }));
  const regions = uniq(all.map(({ region }) => region));
  // Another region's list would make every Node look stale.
  const region = settings.region_name ?? (regions.length > 1 ? undefined : (regions[0] ?? ''));
  const url = settings.compute_endpoint_override ?? all.find((each) => each.region === region)?.url;
  if (url) return { url: asEndpoint(url, "OpenStack's compute endpoint"), region: region ?? '' };
  throw new InputError(
    all.length === 0
      ? `OpenStack's catalogue has no compute endpoint with the interface ${quote(kind)}. Check the project, and OS_INTERFACE.`
      : `set OS_REGION_NAME to one of OpenStack's regions: ${regions.join(', ')}.`,
  );
}

interface Session {
  url: string;
  region: string;
  request: Request;
  /** Masks the credentials. kOps hands them to its servers, and a password need not look like a secret. */
  mask: (text: string) => string;
}

export async function signIn(settings: Settings): Promise<Session> {
  const keystone = asEndpoint(settings.auth_url ?? '', 'OS_AUTH_URL, or auth_url in clouds.yaml,').replace(
    /\/v[23](?:\.\d+)?$/,
    '',
  );
  const [{ auth, secret }, tls] = [credentialsIn(settings), tlsOf(settings)];
  const action = 'Signing in to OpenStack';
  const { body, headers } = await requestJson(action, `${keystone}/v3/auth/tokens`, tokenSchema, {
    ...tls,
    secret,
    json: { auth },
  });
  const token = headers['x-subject-token'];
  if (!token || typeof token !== 'string')
    throw new ServiceError(action, 'unavailable', 'the reply lacks X-Subject-Token');
  return {
    ...findNova(body.token.catalog, settings),
    request: { ...tls, headers: { 'X-Auth-Token': token }, secret: token },
    mask: (text) =>
      [token, secret].filter(isDistinctive).reduce((rest, each) => rest.replaceAll(each, 'REDACTED'), text),
  };
}
