// Secrets that can be told by their look, wherever they stand. To stay linear, a pattern is either bounded
// or cannot fail once its unbounded run has begun.
import { matchesOf, spanOf, type Span } from './spans.js';

const ARGUMENTS = String.raw`(?:\S{1,128} ){0,8}?`;
/** Commands that take a password with no name to tell it by. */
const BEFORE_A_PASSWORD = [
  `(?:login|sshpass|useradd|usermod) ${ARGUMENTS}-p `,
  `(?:sshpass |mysql(?:dump|admin)? ${ARGUMENTS})-p`,
  `(?:redis-cli ${ARGUMENTS}-a|openssl ${ARGUMENTS}-[kK]|amazon-ssm-agent ${ARGUMENTS}-code|crictl ${ARGUMENTS}--auth) `,
  String.raw`(?:vault login|(?:pro|ua) attach) (?=[\w.]{0,64}\d)`,
  String.raw`(?:htpasswd -\w{0,4}b\w{0,4} \S{1,128}|net user) \S{1,64} (?!/)`,
  String.raw`machine \S{1,128} login \S{1,128} password `,
  'ConvertTo-SecureString(?: -String)? ',
  'configure set aws_(?:secret_access_key|session_token) ',
  '(?:secret_id|VAULT_SECRET_ID)=',
  String.raw`SecureString\\{0,3}",\s{0,16}\\{0,3}"Value\\{0,3}": ?\\{0,3}`,
  'X-JFrog-Art-Api: ',
  String.raw`random' passwords\s{1,4}(?:[^\n]{0,120}\]:? )?\w{1,32}:`,
];

/** Each pattern's first group is the harmless start, which stays. The rest of the match is the secret. */
const SHAPES: readonly RegExp[] = [
  // k3s and RKE2: the hash of the CA is public, and so is a bootstrap token's id.
  /(K10[0-9a-f]{64}::(?:[a-z]{1,16}:|[a-z0-9]{6}\.)?)[\w+/=.~!#$%*@^-]+/g,
  // Their short flag for a token, and each of a Secret's values, however many arguments come first.
  /((?:(?:k3s|rke2)['\s\\]{1,12}(?:agent|server)|sh -s -|_EXEC=)(?:[^\n|;&]|\\\n){0,400}?[ \t"]'?-t'?(?:=| (?:\\\n\s{0,16})?)["']?)(?![$-])[^\s"'\\]+/g,
  /(--from-literal(?<=create secret [^\n]{0,400})[= ]["']?[\w.-]{1,64}=["']?)(?![$-])[^\s"'\\]+/g,
  // A bootstrap token that is refused for a slip of the keys, and Rancher's API tokens.
  /(token \\?["'][a-z0-9]{5,7}\.|\b(?:token|kubeconfig-u)-[a-z0-9]{5,16}:(?=[a-z0-9]{32}))[a-z0-9]{12,128}(?![\w./-])/g,
  // JWTs, and other base64 JSON such as ECR passwords.
  /()(?<![Kk])eyJ[\w+/-]{12}[\w+/=-]*(?:\.[\w-]+){0,4}/g,
  /(k8s-aws-v1\.)[\w=-]+/g,
  // Base64 of gzip: k0s join tokens, and packed user data.
  /(H4sI)[A-Za-z0-9+/]{60}[A-Za-z0-9+/=]*/g,
  // Base64 of any PEM block but a certificate.
  /()LS0tLS1CRUdJTi(?!BDRVJU)[A-Za-z0-9+/]{16}[A-Za-z0-9+/=]*/g,
  // AWS access key ids and session tokens.
  /()(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9+])/g,
  /()(?:IQoJb3JpZ2lu|F[wQ]oGZXIvYXdz)[A-Za-z0-9+/%=]+/g,
  /(hooks\.slack(?:-gov)?\.com\\?\/(?:services|workflows|triggers)\\?\/)\w[\w/-]*(?:\\\/[\w-]+){0,4}/g,
  // Slack, GitHub, GitLab, Vault, Tailscale, Docker Hub and DigitalOcean.
  /()(?:xox[abeprs]-|xapp-\d-|gh[opsur]_|github_pat_|glpat-|hvs\.|tskey-|dckr_pat_|do[opr]_v1_)[\w-]{16}[\w-]*/g,
  /(authorization\\{0,3}["']?[:=] ?\[?\\{0,3}["']?(?:bearer|basic|token) )(?!(?:token|auth\w{0,12})\b)[\w.~+/=-]+/gi,
  // With any other scheme or none, but for SigV4, whose parts have patterns of their own.
  /(authorization\\{0,3}["']?: ?\\{0,3}["']?(?:[a-z-]{2,16} )?)(?!AWS4-)(?=[a-z_-]{0,64}\d)[\w+/=-]{20}[\w.~+/=-]*/gi,
  /(bearer )(?=[a-z._-]{0,64}\d|[\w.~+/-]{24})[\w.~+/-]{12}[\w.~+/=-]*/gi,
  // Signed URLs, also as Go and HTML escape them, and the SigV4 header.
  /((?:[?&;]|\\u0026)(?:x-(?:amz|goog)-(?:signature|credential|security-token)|signature|sig|temp_url_sig|jwt|hmac)=)[\w%+/=.~-]+/gi,
  /(Signature=)[0-9a-f]{64}/g,
  // Secrets in a URL's path or query: Rancher's manifests, MicroK8s's join, and chat hooks.
  /(\/v3\/import\/)[a-z0-9]{16,128}/gi,
  /(:25000\/|\/api\/webhooks\/\d{1,24}\/|\/bot\d{1,16}:)[\w-]{8,128}/g,
  /([?&](?:key|code)=)(?=[a-z_-]{0,64}\d)[\w%-]{8,256}(?![\w./])/gi,
  // A password's hash, as /etc/shadow has it.
  /(\$(?:[156y]|2[aby]|apr1)\$)[\w./$=]{16,200}/g,
  // A random word that a sentence calls a secret.
  /(\b(?:token|password|passphrase)(?: is)? \\?["']?)(?=[a-z]{0,64}\d)(?=\d{0,64}[a-z])[a-z0-9]{10,128}(?![\w/:=-]|\.\w)/gi,
  /( (?:-[a-zA-Z]{0,8}[uU] ?|(?:--user|--proxy-user|--creds)[ =])["']?[\w.@-]{1,64}:)(?![$/]|\d{1,5}\s)(?:(?<='[\w.@-]{1,64}:)[^'\n]{1,256}(?=')|[^\s"'\\]+)/g,
  new RegExp(String.raw`(\b(?:${BEFORE_A_PASSWORD.join('|')})["']?)(?![$-])[^\s"'\\]+`, 'g'),
  /(aws_(?:secret_access_key|session_token) ["']?)[A-Za-z0-9+/]{20}[A-Za-z0-9+/=]*/g,
  // A password through a pipe, which `set -x` prints as two lines.
  /(\becho (?:-n )?["']?(?:\w{1,32}:)?)(?![$-])[^\s"']{1,256}(?=["']?(?: ?\||\r?\n[^\n]{0,120}\+) [^\n|]{0,200}(?:--password-stdin|chpasswd|passwd --stdin|tee \S{0,128}(?:token|password)\b)|["']? ?> ?\S{0,128}(?:token|password)\b)/g,
  /(<(?:\w{0,32}(?:password|secret|token|secretaccesskey))>)[^\s<]{1,4096}(?=<\/)/gi,
  /(\bcookie: ?[\w-]{1,64}=)[^\s"';\\]+/gi,
];

/** These end at an @, and are slow to rule out in a text that has none. */
const BEFORE_A_HOST: readonly RegExp[] = [
  // A password in a URL. A port, and an image's tag before its digest, are none.
  /(:\\?\/\\?\/[^\s:/"'[]{0,128}:)(?!\d{1,5}[/?,]|x-oauth-basic@)(?:[^\s/"]{1,256}|[^\s@",]{1,256})(?=@(?!sha\d{3}:)[\w[])/g,
  // A proxy has no path, so its password may hold anything. Go's error about such a URL quotes a part of it again.
  /(proxy\\{0,3}["']?[=: ]{1,2}\\{0,3}["']?(?:\w{1,8}:\/\/)?[^\s:/"']{1,128}:)(?!\\?\/|\$|\d{1,5}\/?[,;])[^\s"']{1,256}(?=@(?!sha\d{3}:)[\w[])/gi,
  /(@[^\s"]{1,200}"?: invalid port \\?":)[^\s"\\]+/g,
  // A password with no scheme before it. systemd's units have an @ too.
  /((?:^|[\s='"])(?!mailto:|system:)[\w.\\-]{1,64}:)(?!\/\/|\$)[^\s:"']{1,128}(?=@(?!sha\d{3}:|v\d)[\w-]{1,63}(?:\.(?!service|socket|slice|timer)\w|:\d|\())/g,
  // A token in the place of a URL's user.
  /(:\/\/)(?=[a-z_-]{0,32}\d|[\w%-]{20})[\w%~.-]{12,256}(?=(?::(?:x-oauth-basic)?)?@(?!sha\d{3}:)[\w[])/gi,
];
const ALL_SHAPES = [...SHAPES, ...BEFORE_A_HOST];

// Not part of a longer name or a URL's host. A colour code or an escaped line end may come just before it.
// The search starts at the dot, which is rare.
const BOOTSTRAP_TOKEN =
  /\.([a-z0-9]{16})(?<=(?:^|[^\w./-]|\\[nt]|\[[\d;]{0,12}m)([a-z0-9]{6}).{17})(?![\w-]|\.[A-Za-z0-9])/g;
/** An Event is named after its object and the time in hexadecimal nanoseconds, as in `node01.17f3a9c2b4d5e6f7`. */
const EVENT_TIME = /^1[4-9a-f][0-9a-f]{14}$/;

export function findKnownShapes(text: string): Span[] {
  const spans = matchesOf(BOOTSTRAP_TOKEN, text)
    .filter(([, secret = '', id = '']) => /\d/.test(id + secret) && !EVENT_TIME.test(secret))
    .map((match) => spanOf(match, '.'));
  for (const shape of text.includes('@') ? ALL_SHAPES : SHAPES) {
    for (const match of matchesOf(shape, text)) spans.push(spanOf(match, match[1]));
  }
  return spans;
}
