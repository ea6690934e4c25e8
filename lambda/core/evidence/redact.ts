import { redactAssignments } from './redaction/assignments.js';
import { redactPrivateKeys } from './redaction/private-keys.js';
import { redactKnownShapes } from './redaction/shapes.js';

/** Where secrets run into each other, masking one can lay the next bare. */
const MAX_PASSES = 4;

/**
 * Replaces secrets with the word REDACTED, in time linear in the text. Every line stays where it was, and so does
 * what a diagnosis rests on: error wording, hosts, hashes, role ARNs and the public id of a bootstrap token.
 */
export function redact(text: string): string {
  let result = text;
  for (let pass = 0, previous; result !== previous && pass < MAX_PASSES; pass++) {
    previous = result;
    result = redactAssignments(redactKnownShapes(redactPrivateKeys(result)));
  }
  return result;
}
