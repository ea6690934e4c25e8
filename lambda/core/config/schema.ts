// The configuration file as people write it.
import { RE2JS } from 're2js';
import * as z from 'zod';
import { messageOf } from '../util/errors.js';
import { printable } from '../util/printable.js';
import { DAY } from '../util/time.js';
import { clusterSchema } from './cluster-schema.js';
import { destinationSchema } from './destination-schema.js';
import { link, textLike } from './fields.js';
import { durationBetween, expecting } from './validate.js';
import { looksLikeCredential } from './wording.js';

/** Top-level keys that only hold YAML anchors, as in Compose files. */
export const ANCHOR_HOLDER = /^x-/;

function faultOf(pattern: string): string | undefined {
  try {
    const compiled = RE2JS.compile(pattern);
    // The second line has word boundaries, which `\b` matches without taking a character.
    const matchesNothing = ['', 'a b'].some((line) => {
      const matcher = compiled.matcher(line);
      return matcher.find() && matcher.start() === matcher.end();
    });
    return matchesNothing ? 'it matches the empty string. Expected a pattern that needs some text.' : undefined;
  } catch (error) {
    const detail = looksLikeCredential(pattern) ? '' : ` (${messageOf(error).replace(/\p{C}/gu, ' ')})`;
    return `expected RE2 syntax, which has no lookaround or backreferences${detail}.`;
  }
}

const ruleSchema = z.strictObject({
  id: textLike(/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/, 'lower-case words joined by hyphens, such as vault-login-failed')
    .max(64)
    .describe("The cause's id. It must differ from the built-in ones."),
  pattern: z
    .string()
    .max(1000, { abort: true })
    // A YAML block scalar ends in a line break that nobody means as part of the pattern.
    .overwrite((pattern) => pattern.replace(/\n+$/, ''))
    .superRefine((pattern, context) => {
      const fault = pattern.includes('\n') ? 'expected one line: it is tested against each line.' : faultOf(pattern);
      if (fault !== undefined) context.addIssue({ code: 'custom', message: fault });
    })
    .describe('A regular expression in RE2 syntax, tested against each log line.'),
  summary: z
    .string()
    .overwrite((text) => printable(text).replace(/\s+/g, ' ').trim())
    .min(1)
    .max(500)
    .describe('What an alert says when the pattern matches.'),
  runbook: link.optional().describe('The URL of your runbook for it.'),
});

const POLICY = /^(arn:aws[a-z-]*:iam::(\d{12}|aws):policy\/)?([\w+=,.@-]+\/)*[\w+=,.@-]{1,128}$/;

// The rules of the strictest service. Not a pattern in the JSON Schema, where editors may not know \p.
const tagText = (longest: number) =>
  z
    .string()
    .min(1)
    .max(longest)
    .refine((text) => /^[\p{L}\p{N} _.:/=+@-]*$/u.test(text), expecting('letters, digits, spaces and _ . : / = + - @'))
    .refine((text) => !/^aws:/i.test(text), expecting('text that does not start with aws:, which AWS reserves'));

const tagsSchema = z
  .record(tagText(128), tagText(256))
  .refine((tags) => Object.keys(tags).length <= 50, 'expected at most 50 tags.')
  .refine(
    (tags) => new Set(Object.keys(tags).map((key) => key.toLowerCase())).size === Object.keys(tags).length,
    'two keys differ only in case, which IAM refuses.',
  );

export const configFileSchema = z.strictObject({
  $schema: z.string().optional().describe('Where editors find this schema. joinwatch ignores it.'),
  clusters: z.array(clusterSchema).min(1).max(50).describe('The clusters to watch in this account and region.'),
  destinations: z
    .array(destinationSchema)
    .max(50)
    .nullish()
    .describe("Where alerts go. The stack's own SNS topic and EventBridge get them even if they are not listed."),
  rules: z.array(ruleSchema).max(100).nullish().describe('Causes of your own, for failures in your user data.'),
  runbookBaseUrl: link
    .refine((url) => !/[?#]/.test(url), 'expected a URL without ? or #, since /CAUSE.md is added to it.')
    .optional()
    .describe('Alerts link to this URL followed by /CAUSE.md. Without it they give the `joinwatch explain` command.'),
  retention: durationBetween(DAY, 3650 * DAY)
    .refine((duration) => duration % DAY === 0, 'expected whole days, which is how S3 expires objects.')
    .prefault('30d')
    .describe('How long evidence, resolved incidents and decisions are kept, in whole days from 1d to 3650d.'),
  permissionsBoundary: textLike(POLICY, "a managed policy's ARN or name, such as Boundary or path/Boundary")
    .optional()
    .describe("The ARN or name of the managed policy that is every role's permissions boundary."),
  tags: tagsSchema.nullish().describe('Tags for every resource of the stack that takes them.'),
});

/** The JSON Schema that editors use, kept in joinwatch.schema.json. */
export function configJsonSchema(): Record<string, unknown> {
  return {
    title: 'joinwatch configuration',
    ...z.toJSONSchema(configFileSchema, { io: 'input', target: 'draft-7' }),
    patternProperties: { [ANCHOR_HOLDER.source]: { description: 'Ignored: a place for YAML anchors.' } },
  };
}
