// How a request failed, in the words of Go, curl, wget, Python, apt, dnf, Rust and the AWS SDKs.

/** The ways that programs introduce an HTTP status, followed by one of these codes. */
function status(codes: string, phrases: string): RegExp {
  const leads = [
    String.raw`HTTP\/[\d.]+ `,
    String.raw`\bHTTP (?:code |status |response )?`,
    String.raw`HTTPS? Error:? `,
    String.raw`\berror:? `,
    String.raw`\bstatus(?:[ _]?code)?"?:? ?(?:was |of |=|\()?"?`,
    String.raw`\bresponse(?: code)?:? `,
    String.raw`\bcode: `,
    String.raw`returned (?:code )?`,
  ];
  return new RegExp(`(?:${leads.join('|')})(?:${codes})(?![\\w.:-]\\d|\\w)|${phrases}`);
}

/** The first that matches is the line's failure. */
export const FAILURES = [
  {
    kind: 'dns',
    pattern:
      /no such host|server misbehaving|lookup \S+ on \S+:53\b|lookup [\w.-]+: (?:i\/o timeout|Try again)|(?:Could not|Couldn't|unable to|Failed to) resolve (?:host|')|Temporary failure (?:in name resolution|resolving)|Name or service not known|Resolving timed out|dns error|No address associated with hostname|NXDOMAIN|Name does not resolve|does not resolve|remote name could not be resolved/,
  },
  {
    kind: 'tls',
    pattern:
      /x509: (?:certificate (?:signed by|is valid for|is not valid for|relies on)|cannot validate)|certificate signed by unk|failed to verify certificate|SSL certificate problem|certificate.verify.failed|certificate verification failed|no alternative certificate subject|tls: (?:bad certificate|unknown certificate)|cannot verify \S+ certificate/,
  },
  { kind: 'throttled', pattern: status('429', 'Too Many Requests|toomanyrequests|rate limit exceeded') },
  { kind: 'unauthorized', pattern: status('401', String.raw`\bUnauthorized\b`) },
  { kind: 'forbidden', pattern: status('403', String.raw`403:? (?:- )?Forbidden|\(403\) Forbidden|result: Forbidden`) },
  {
    kind: 'missing',
    pattern: status('404|410', String.raw`404:? (?:- )?Not Found|\(404\) Not Found|410:? Gone\b|result: Not Found`),
  },
  {
    kind: 'server-error',
    pattern: status(
      String.raw`50[0-4]|52\d`,
      'Internal Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out|currently unable to handle the request|an error on the server|apiserver not ready',
    ),
  },
  {
    kind: 'refused',
    pattern:
      /connection refused|actively refused|connect: no such file or directory|connect: connection r(?:ef|e?\W*$)|after \d{1,3} ms: (?:Couldn't|Could not) connect/,
  },
  {
    kind: 'timeout',
    pattern:
      /i\/o t(?:ime|i?m?\W*$)|connect: no ro|(?:connection|operation|connect|read|request) timed out|Client\.Timeout|request canceled while waiting|handshake timeout|no route to host|network is unreachable|host is (?:unreachable|down)|ConnectTimeout|Connect timeout|Read timeout|Timeout was reached|Timeout on http|timed out after \d|Operation too slow|urlopen error timed out|did not properly respond|curl: \((?:7|28)\)|Failed to connect to|Couldn't connect to server|(?:Could not|Unable to) connect to \S+:(?:\d|http)|Cannot initiate the connection|Could not connect to the endpoint|timeout awaiting response/,
  },
  {
    kind: 'reset',
    pattern:
      /connection reset|: EOF\b|unexpected EOF|Empty reply from server|transfer closed with|client connection lost|SSL_ERROR_SYSCALL|Unable to establish SSL|Connection aborted|was not closed cleanly|curl: \((?:18|35|52|56|92)\)|Connection failed \[IP|stream error: /,
  },
  { kind: 'deadline', pattern: /context deadline exceeded|deadline has elapsed/ },
  {
    kind: 'pull',
    pattern:
      /(?:failed to|unable to|error|back-off) pull(?:ing)? (?:and unpack )?image|ErrImagePull|ImagePullBackOff|pull access denied|manifest unknown|no basic auth credentials|failed to resolve (?:reference|ref\b)|PullImage .{0,200}failed|no matching manifest|manifest for \S+ not found/,
  },
] as const;

export type Failure = (typeof FAILURES)[number];
export type FailureKind = Failure['kind'];
