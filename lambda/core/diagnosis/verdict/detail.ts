// A log line as a sentence for a summary: what the program said, without its logging library's fields.
export const LONGEST_DETAIL = 260;
const LEAD_IN = 150;

/** Quotes inside a value are no longer escaped, so it ends where the next field or the record does. */
const QUOTED = String.raw`"(.*?)(?:"(?=, ?"[\w.-]+":|,? ?\}|,?$| [\w.-]+=| \{")|$)`;
const SAID = new RegExp(String.raw`(?:^(?!"[\w.-]+":)|\bmsg=|"(?:msg|message|Description|StatusMessage)": ?)${QUOTED}`);
const ERROR = new RegExp(String.raw`(?:\berr(?:or)?=|"err(?:or)?": ?)${QUOTED}`);
/** The prefixes of Python's logging, logrus on a terminal, older etcd, nodeadm and kubectl. */
const LEVEL =
  /^(?:[\d :,-]{0,30}[\w.]+\.py\[[A-Z]+\]: |[A-Z]{4}\[\d+\] |(?:[\d :.-]{0,30})[CEWI] \| |caused by: |[Mm]essage: |(?:fatal|error|warn|info) \S+\.go:\d+ )/;

function sentenceOf(message: string): string {
  // One program often logs another's record as its own message.
  const inner = Math.max(
    ...['"msg":', '"message":', '"Description":', '"StatusMessage":', ' msg='].map((key) => message.lastIndexOf(key)),
  );
  const record = message.slice(Math.max(0, inner)).replace(LEVEL, '');
  const error = ERROR.exec(record);
  const klog = /^"([^"]+)" (\w+=.*)/.exec(record);
  if (klog && !error) return `${klog[1]} (${klog[2]})`;
  const said = SAID.exec(record)?.[1] ?? (error && record.slice(0, error.index).replace(/\W+$/, ''));
  return [said, error?.[1]].filter(Boolean).join(': ').replace(LEVEL, '') || record;
}

/** `matched` is the text that names the fault, which is never cut away. */
export function detailOf(message: string, matched = ''): string {
  const sentence = sentenceOf(message);
  const lastWord = /\w+(?=\W*$)/.exec(matched.slice(-100))?.[0] ?? '';
  const said = sentence.includes(lastWord) ? sentence : message;
  if (said.length <= LONGEST_DETAIL) return said;
  const at = said.indexOf(matched);
  const start = at <= LEAD_IN ? 0 : said.indexOf(' ', at - LEAD_IN) + 1;
  const from = start > at ? at : start;
  const rest = said.slice(from);
  return `${from > 0 ? '… ' : ''}${rest.length > LONGEST_DETAIL ? `${rest.slice(0, LONGEST_DETAIL)} …` : rest}`;
}
