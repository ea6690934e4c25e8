/** A bare word, as kubectl uses, so that a redacted URL, JSON or YAML still parses as it did. */
export const MASK = 'REDACTED';
