// How a request failed, in the words of Go, curl, wget, Python, apt, dnf, Rust and the AWS SDKs.
import { anyOf } from '../definition.js';

const STATUS_LEAD = anyOf(
  /HTTP\/[\d.]+ |\bHTTP (?:code |status |response )?|HTTPS? ?Error:? |\berror:? /,
  /\bstatus(?:[ _]?code)?"?:? ?(?:was |of |[=([])?"?|\bresponse(?: code)?:? |\bcode: |returned (?:code )?/,
);

function status(codes: string, ...phrases: RegExp[]): RegExp {
  return anyOf(new RegExp(String.raw`(?:${STATUS_LEAD.source})(?:${codes})(?![.:-]\d|\w)`), ...phrases);
}

/** The first that matches is the line's failure. Some wordings are also given as a pager leaves them, cut short. */
export const FAILURES = [
  {
    kind: 'dns',
    pattern: anyOf(
      /no such host|server misbehaving|lookup \S+ on \S+:53\b|lookup [\w.-]+: (?:i\/o timeout|Try again)/,
      /dial tcp: lookup |(?:Could not|Couldn't|unable to|Failed to) resolve (?:host|')|Resolving timed out/,
      /Temporary failure (?:in name resolution|resolving)|Name or service not known|dns error|NXDOMAIN/,
      /No address associated with hostname|does not resolve|remote name could not be resolved|name resolver error/,
      /no servers could be reached|getaddrinfo (?:failed|ENOTFOUND|EAI_AGAIN)|failed to lookup address/,
    ),
    examples: [
      'lookup a.example on 10.0.0.2:53: no such host',
      'curl: (6) Could not resolve host: a.example',
      'Temporary failure in name resolution',
      'No address associated with hostname',
      ';; no servers could be reached',
    ],
  },
  {
    kind: 'tls',
    pattern: anyOf(
      /x509: (?:certificate (?:sig|is valid for|is not valid for|relies on|specifies an inc)|cannot validate)/,
      /certificate signed by unk|failed to verify certificate|tls: (?:bad certificate|unknown certificate|certificate required|handshake failure)/,
      /SSL certificate problem|certificate.verify.failed|certificate verification failed/,
      /no alternative certificate subject|cannot verify \S+ certificate|(?:crypto\/rsa: |ECDSA )verification (?:error|failure)/,
    ),
    examples: [
      'x509: certificate is valid for 10.0.0.5, not 10.0.0.6',
      'x509: certificate signed by unknown authority',
      'curl: (60) SSL certificate problem: self-signed certificate',
      'crypto/rsa: verification error',
    ],
  },
  {
    kind: 'throttled',
    pattern: status('429', /Too Many Requests|toomanyrequests|rate limit exceeded/),
    examples: ['HTTP/2 429', 'toomanyrequests: You have reached your pull rate limit'],
  },
  {
    kind: 'unauthorized',
    pattern: status('401', /\bUnauthorized\b|: Unauth\w{0,5}\W*$/),
    examples: ['status code: 401', 'failed to list *v1.Node: Unauthorized'],
  },
  {
    kind: 'forbidden',
    pattern: status('403', /403:? (?:- )?Forbidden|\(403\) Forbidden|result: Forbidden/, /403 Client Error/),
    examples: ['The requested URL returned error: 403', 'GET result: Forbidden', '403 Client Error'],
  },
  {
    kind: 'missing',
    pattern: status(
      '404|410',
      /404:? (?:- )?Not Found|\(404\) Not Found|410:? Gone\b|result: Not Found/,
      /404 Client Error/,
    ),
    examples: ['HTTP/2 404', 'GET result: Not Found', '404 Client Error'],
  },
  {
    kind: 'server-error',
    pattern: status(
      String.raw`50[0-4]|52\d`,
      /Internal Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out/,
      /currently unable to handle the request|an error on the server|apiserver not ready/,
    ),
    examples: ['StatusCode: 503', 'Bad Gateway', 'the server is currently unable to handle the request'],
  },
  {
    kind: 'refused',
    pattern: anyOf(
      /connection refused|actively refused|connect: no such file or directory|connect: connection r(?:ef|e?\W*$)/,
      /after \d{1,3} ms: (?:Couldn't|Could not) connect/,
    ),
    examples: ['connect: connection refused', "port 443 after 2 ms: Couldn't connect to server"],
  },
  {
    kind: 'timeout',
    pattern: anyOf(
      /: i\/o(?: t|\W*$)|i\/o timeout|(?:connection|operation|connect|read|request) timed out|\[timed out\]/,
      /\d: connect: [a-z]/,
      /Client\.Timeout|request canceled while waiting|handshake timeout|timeout awaiting response/,
      /no route to host|connect: no ro|network is unreachable|host is (?:unreachable|down)|did not properly respond|A connection attempt failed/,
      /ConnectTimeout|Connect timeout|Read timeout|Timeout was reached|Timeout on http|timed out after \d|urlopen error timed out/,
      /Operation too slow|Transient problem: timeout|curl: \((?:7|28)\)|Failed to connect to \S+ port/,
      /Couldn't connect to server|(?:Could not|Unable to) connect to \S+:(?:\d|http)|Cannot initiate the connection/,
      /Could not connect to the endpoint|Unable to connect to the remote server|Timed out, no response from/,
    ),
    examples: [
      'dial tcp 10.0.0.5:443: i/o timeout',
      'net/http: TLS handshake timeout',
      'connect: no route to host',
      'Timeout was reached',
      'Operation too slow. Less than 1000 bytes/sec',
      'Cannot initiate the connection to a.example:80',
      'Timed out, no response from urls',
      'dial tcp 10.0.0.5:443: connect: permission denied',
    ],
  },
  {
    kind: 'reset',
    pattern: anyOf(
      /connection reset|: EOF\b|unexpected EOF|Empty reply from server|transfer closed with|client connection lost/,
      /SSL_ERROR_SYSCALL|Unable to establish SSL|Connection aborted|was not closed cleanly|stream error: /,
      /curl: \((?:18|35|52|56|92)\)|Connection failed \[IP/,
    ),
    examples: [
      'read: connection reset by peer',
      'Unable to establish SSL connection.',
      'Connection failed [IP: 192.0.2.10 80]',
    ],
  },
  {
    kind: 'deadline',
    pattern:
      /context deadline exceeded|deadline has elapsed|request did not complete within|would exceed context deadline/,
    examples: ['context deadline exceeded'],
  },
  {
    kind: 'pull',
    pattern: anyOf(
      /(?:failed to|unable to|error|back-off) pull(?:ing)? (?:and unpack )?image|PullImage .{0,200}failed/,
      /ErrImagePull|ImagePullBackOff|pull access denied|no basic auth credentials|failed to resolve ref(?:erence)?\b/,
      /Error response from daemon: (?:Get|Head) "?https/,
      /manifest unknown|no matching manifest|manifest for \S+ not found|failed to get runtime image/,
    ),
    examples: [
      'Back-off pulling image "a"',
      'pull access denied',
      'Error response from daemon: Get "https://a.example/v2/"',
      'manifest unknown',
    ],
  },
  { kind: 'unspecified', pattern: /\bfailed\b|unable to|error downloading/, examples: ['error downloading url'] },
] as const;

export type Failure = (typeof FAILURES)[number];
export type FailureKind = Failure['kind'];
