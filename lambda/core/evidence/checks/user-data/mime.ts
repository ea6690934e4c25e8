// MIME parts with their line numbers, which no mail library gives. Nor does one say what Go's reader would refuse.
import { fromBase64 } from './encoding.js';
import { stops, unknown, type Finding, type Part } from './findings.js';

const HEADER = /^([!-9;-~]+):(.*)/;
const MOST_NESTED = 5;

export interface Message {
  parts: Part[];
  findings: Finding[];
}

/** `strict` is Go's reader, in nodeadm, Karpenter and Flatcar. cloud-init's forgives more. */
export function readMime(whole: Part, strict: boolean): Message {
  const lines = whole.text.split('\n');
  const bare = (index: number) => lines[index]?.trimEnd() ?? '';
  const message: Message = { parts: [], findings: [] };
  const refuse = (index: number, detail: string, advice: string) =>
    void message.findings.push(stops(whole, index + 1, detail, advice));

  function readHeaders(from: number, to: number) {
    const headers: [name: string, value: string, index: number][] = [];
    let at = from;
    for (; at < to && bare(at) !== ''; at++) {
      const [[, name, value = ''] = [], last] = [HEADER.exec(bare(at)) ?? undefined, headers.at(-1)];
      if (name) headers.push([name.toLowerCase(), value.trim(), at]);
      else if (last && /^[ \t]/.test(bare(at))) last[1] += bare(at);
      else break;
    }
    const ended = at >= to || bare(at) === '';
    if (!ended && strict) refuse(at, 'no empty line ends the MIME headers above', 'Put an empty line after them');
    const header = (wanted: string) => headers.find(([name]) => name === wanted) ?? ([wanted, '', from] as const);
    return { header, body: ended ? at + 1 : at };
  }

  function split(contentType: string, declaredAt: number, from: number, to: number): [number, number][] {
    const [, quoted, boundary = quoted] = /;\s*boundary\s*=\s*(?:"([^"]*)"|([^\s;]+))/i.exec(contentType) ?? [];
    const starts: number[] = [];
    let end = from;
    for (; end < to && bare(end) !== `--${boundary}--`; end++) if (bare(end) === `--${boundary}`) starts.push(end);
    const last = starts.at(-1);
    if (last === undefined) {
      const advice = 'Name the boundary in Content-Type, and open each part with two hyphens and that boundary';
      refuse(declaredAt, 'no line opens a MIME part with the boundary of this header', advice);
    } else if (
      strict &&
      end === to &&
      lines
        .slice(last + 1, to)
        .join('')
        .trim() !== ''
    ) {
      const advice = 'End it with a line of two hyphens, the boundary and two more hyphens';
      refuse(
        lines.findLastIndex((line, at) => at < to && line.trim() !== ''),
        'the MIME message is never closed',
        advice,
      );
    }
    return starts.map((start, index) => [start + 1, starts[index + 1] ?? end]);
  }

  function read(from: number, to: number, depth: number): void {
    const { header, body } = readHeaders(from, to);
    const [, contentType, declaredAt] = header('content-type');
    const type = contentType.split(';')[0]?.trim().toLowerCase() || 'text/plain';
    if (type.startsWith('multipart/') && depth < MOST_NESTED) {
      for (const [start, end] of split(contentType, declaredAt, body, to)) read(start, end, depth + 1);
      return;
    }
    const part = {
      type,
      text: lines.slice(body, to).join('\n').replace(/\r$/, ''),
      line: whole.line + Math.min(body, to - 1),
    };
    const encoding = header('content-transfer-encoding')[1].toLowerCase();
    const text = encoding === 'base64' ? fromBase64(part.text) : encoding === 'quoted-printable' ? null : part.text;
    if (text !== null) message.parts.push({ ...part, text, encoded: encoding === 'base64' });
    else message.findings.push(unknown(part, 1, 'this part could not be decoded', 'Write it as plain text'));
  }

  if (HEADER.test(bare(0))) read(0, lines.length, 0);
  else refuse(0, 'the MIME headers do not start the first line', 'Remove the empty lines and indentation before them');
  return message;
}
