import { fc } from '../support/fuzz.js';

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const DIGITS = '0123456789';
const ALPHANUMERIC = LOWER + LOWER.toUpperCase() + DIGITS;

const run = (alphabet: string, minLength: number, maxLength = minLength) =>
  fc.string({ unit: fc.constantFrom(...alphabet), minLength, maxLength });
// The fixed start keeps a shrunken secret from being a word that the line has anyway.
const random = (alphabet: string, length: number) => run(alphabet, length - 3).map((rest) => `z7q${rest}`);

const word = random(ALPHANUMERIC, 24);
const base64 = random(`${ALPHANUMERIC}+/`, 80);
const password = run(`${ALPHANUMERIC}!%*+^_~`, 4, 20).map((rest) => `z7${rest}Qx`);
const tokenSecret = random(LOWER + DIGITS, 16);
const HASH = '9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08';

/** Lines in which § stands for a secret, each with a maker of such secrets. All are made up. */
export const SECRETS: [string, fc.Arbitrary<string>][] = [
  [`kubeadm join 10.0.0.1:6443 --token k3x9ab.§ --discovery-token-ca-cert-hash sha256:${HASH}`, tokenSecret],
  ['[bootstrap-token] Using token: k3x9ab.§', tokenSecret],
  ['could not validate k3x9ab.§ against the cluster', tokenSecret],
  ['kubeadm join --control-plane --certificate-key §', random('0123456789abcdef', 64)],
  [`K3S_TOKEN=K10${HASH}::server:§`, word],
  [`joining with K10${HASH}::k3x9ab.§`, tokenSecret],
  ['k3s agent --token § --server https://10.0.0.1:6443', password],
  ["rke2 agent --agent-token '§'", password],
  ['echo H4sI§ > /etc/k0s/join', base64],
  ['curl -H "Authorization: Bearer §" https://10.0.0.1/healthz', word],
  ['headers map[Authorization:[Basic §]]', word],
  ['sending bearer § to the webhook', word],
  ['got § from the API', word.map((part) => `eyJhbGciOiJSUzI1NiJ9.eyJ${part}.${part}`)],
  ['presented k8s-aws-v1.§', word],
  ['X-aws-ec2-metadata-token: §', base64],
  ['the key § is not active', run(LOWER.toUpperCase() + DIGITS, 16).map((rest) => `ASIA${rest}`)],
  ['session § ends', base64.map((rest) => `IQoJb3JpZ2luX2Vj${rest}`)],
  ['+ export S3_SECRET_ACCESS_KEY=§', base64],
  ["+ echo 'OS_APPLICATION_CREDENTIAL_SECRET=§'", password],
  ['export HCLOUD_TOKEN="§"', password],
  ['TOKEN_FOR_JOIN=§ ./install', word],
  ['DATADOG_APP_KEY=§', word],
  ['aws_secret_access_key = §', base64],
  ['aws configure set aws_secret_access_key §', base64],
  ['{"Code":"Success","SecretAccessKey" : "§","Type":"AWS-HMAC"}', base64],
  ['msg="reply {\\"password\\":\\"§\\"}" level=info', password.map((part) => `${part} with spaces`)],
  ["{'db_password': '§', 'port': 5432}", password],
  ['{"auths":{"registry.example.com":{"auth":"§"}}}', base64],
  ['  token: §', run(LOWER, 5, 12).map((rest) => `zq${rest}`)],
  ['  password: §', password],
  ['  client-key-data: §', base64],
  ['  key: §', base64.map((rest) => `LS0tLS1CRUdJTiBFRDI1NTE5${rest}`)],
  ['bootstrap-token = "k3x9ab.§"', tokenSecret],
  ['Config{User:admin Password:§ Port:22}', password],
  ['\x1b[36mtoken\x1b[0m=§ done', word],
  ['GET https://b.s3.amazonaws.com/k?X-Amz-Expires=60&X-Amz-Signature=§&x-id=GetObject: 403', word],
  ['"https://b.s3.amazonaws.com/k?a=1\\u0026X-Amz-Security-Token=§\\u0026b=2"', word],
  ['https://a.blob.core.windows.net/c?sv=2020&sig=§', word],
  ['GET https://rancher.example.com/v3/connect?token=§&node=a: 401', word],
  ['proxyconnect http://svc:§@proxy.example.com:3128 refused', password],
  ['postgres://k3s:§@db.example.com/k3s', password.map((part) => `${part}@x`)],
  ['https://ci:§@git.example.com/repo.git', base64],
  ['POST https://hooks.slack.com/services/§ failed', word.map((part) => `T0000/B0000/${part}`)],
  ['using § for chat', word.map((part) => `xoxb-1-${part}`)],
  ['cloning with §', word.map((part) => `ghp_${part}`)],
  ['ctr images pull --user AWS:§ registry.example.com/pause:3.9', base64],
  ['docker login -u ci -p § registry.example.com', password],
];

/** What a diagnosis reads, however much it looks like a secret. */
export const HARMLESS = [
  'failed to get token: connection refused',
  'failed to get token: RequestCanceled',
  'failed to get token: "the server has asked for credentials"',
  'error: token: Unauthorized',
  'getting credentials: exec: executable aws failed with exit code 255',
  'get credentials: NoCredentialProviders: no valid providers in chain',
  'failed to refresh cached credentials: EC2RoleRequestError: no EC2 instance role found',
  'get credentials: ec2imds GetMetadata canceled',
  'ExpiredToken: The security token included in the request is expired',
  'api error InvalidToken: The provided token is malformed',
  'Put "http://169.254.169.254/latest/api/token": dial tcp 169.254.169.254:80: i/o timeout',
  'Put http://169.254.169.254/latest/api/token: EOF',
  'open /var/lib/rancher/k3s/server/token: no such file or directory',
  'failed to fetch anonymous token: 403 Forbidden',
  'failed to authorize: failed to fetch oauth token: unexpected status: 401',
  'failed to get token: https://127.0.0.1:6444/cacerts: 503',
  'Unable to authenticate the request: [invalid bearer token, token lookup failed]',
  'could not find a JWS signature in the cluster-info ConfigMap for token ID "k3x9ab"',
  'user "system:bootstrap:k3x9ab" tokenID="k3x9ab" --token-id=k3x9ab',
  'level=fatal msg="--token is required"',
  'msg="--token or --token-file must be set"',
  'Node password rejected, duplicate hostname or contents of /etc/rancher/node/password may not match',
  'unable to verify password for node a: hash does not match',
  'unknown flag: --token',
  `--discovery-token-ca-cert-hash sha256:${HASH}`,
  `token CA hash does not match the Cluster CA certificate hash: ${HASH} != ${HASH}`,
  `pulling docker://pause:3.9@sha256:${HASH}`,
  'pulling https://registry.example.com:5000/v2/pause@latest',
  '--token-file=/etc/k0s/token --authentication-token-webhook=true --anonymous-auth=false',
  '--tls-private-key-file=/var/lib/kubelet/pki/kubelet.key',
  'AWS_WEB_IDENTITY_TOKEN_FILE=token.jwt OS_APPLICATION_CREDENTIAL_ID=1234',
  'TOKEN=$(curl -X PUT http://169.254.169.254/latest/api/token)',
  'curl -H "X-aws-ec2-metadata-token: $TOKEN" -H "X-aws-ec2-metadata-token-ttl-seconds: 600"',
  '+ TOKEN=',
  'K3S_TOKEN= sh -',
  '"Unable to retrieve pull secret" secret="kube-system/registry"',
  'arn:aws:sts::111122223333:assumed-role/nodes/i-0123456789abcdef0 AROAEXAMPLEEXAMPLE123',
  'not authorized on resource: arn:aws:secretsmanager:eu-west-1:111122223333:secret:join-a1B2c3',
  'lookup master.cluster012345678.example.com: no such host',
  'events "node01.17f3a9c2b4d5e6f7" is forbidden',
  'Taint{Key:node.kubernetes.io/not-ready} key="a"',
  'PWD=/root OLDPWD=/ bypass=1',
  '-----BEGIN CERTIFICATE-----',
  'certificate-authority-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUM1ekNDQWMr',
  "Unhandled non-multipart (text/x-not-multipart) userdata: 'b'H4sIAAAAAAAA/6xWbW/bNhD+'...'",
];
