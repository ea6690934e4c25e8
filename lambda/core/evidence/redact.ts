import { redactAssignments } from './redaction/assignments.js';
import { redactPrivateKeys } from './redaction/private-keys.js';
import { redactKnownShapes } from './redaction/shapes.js';

/**
 * Replaces secrets with the word REDACTED, in time linear in the text. Every line stays where it was, and so does
 * what a diagnosis rests on: error wording, hosts, hashes, role ARNs and the public id of a bootstrap token.
 */
export function redact(text: string): string {
  return redactAssignments(redactKnownShapes(redactPrivateKeys(text)));
}
