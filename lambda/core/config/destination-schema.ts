import * as z from 'zod';
import { SEVERITIES } from './config.js';
import { groupPattern, secretName, textLike } from './fields.js';
import { expecting } from './validate.js';
import { looksLikeCredential } from './wording.js';

const routing = {
  name: textLike(/^[A-Za-z0-9][\w.-]{0,39}$/, 'up to 40 letters, digits, dots, hyphens and underscores')
    .optional()
    .describe('Unique; delivery is tracked under it. Default: the type.'),
  minSeverity: z.enum(SEVERITIES).default('info').describe('The least severity that is sent here.'),
  clusters: z.array(z.string()).min(1).optional().describe('The clusters whose alerts are sent here. Default: all.'),
  groups: z
    .array(groupPattern)
    .min(1)
    .max(200)
    .optional()
    .describe('The groups whose alerts are sent here, where `*` stands for anything. Default: all.'),
  causes: z
    .array(z.string())
    .min(1)
    .max(200)
    .optional()
    .describe('The causes, or ids of your rules, whose alerts are sent here. Default: all.'),
};

export const destinationSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('slack-webhook').describe('Slack, by incoming webhook: a message for each change.'),
    secret: secretName.describe("The name or ARN of the secret that holds the webhook's URL."),
    ...routing,
  }),
  z.strictObject({
    type: z.literal('slack-bot').describe('Slack, by bot token: one message for each incident, with a thread.'),
    secret: secretName.describe('The name or ARN of the secret that holds the bot token.'),
    channel: z
      .string(expecting('a channel id such as C0123456789, or a name in quotes such as "#alerts"'))
      .regex(/^#?[^\s#:/]{1,80}$/, { ...expecting("a channel's id or name"), abort: true })
      .refine((text) => !looksLikeCredential(text), expecting("a channel's id or name"))
      .describe("The channel's id, or its name in quotes."),
    ...routing,
  }),
  z.strictObject({
    type: z.literal('pagerduty').describe('PagerDuty Events v2: triggers, and later resolves.'),
    secret: secretName.describe('The name or ARN of the secret that holds the integration key.'),
    region: z.enum(['us', 'eu']).default('us').describe("The PagerDuty account's service region."),
    ...routing,
  }),
  z.strictObject({
    type: z.literal('sns').describe('An SNS topic.'),
    topicArn: textLike(/^arn:aws[a-z-]*:sns:[a-z0-9-]+:\d{12}:[\w-]{1,256}$/, 'the ARN of a standard SNS topic')
      .optional()
      .describe("Default: the stack's own topic."),
    format: z
      .enum(['standard', 'amazon-q', 'json'])
      .default('standard')
      .describe(
        '`standard` suits e-mail and programs, `amazon-q` suits Amazon Q in chat, and `json` suits attribute filters.',
      ),
    emails: z
      .array(z.email(expecting('an e-mail address')))
      .nullish()
      .describe('Addresses to subscribe to the topic.'),
    ...routing,
  }),
  z.strictObject({
    type: z.literal('eventbridge').describe('An EventBridge event for each change of an incident.'),
    busName: textLike(/^[\w./-]{1,256}$/, "an event bus's name")
      .default('default')
      .describe('An event bus in this account and region.'),
    ...routing,
  }),
  z.strictObject({
    type: z.literal('webhook').describe('An HTTPS POST of the event for each change of an incident.'),
    secret: secretName.describe('The name or ARN of the secret that holds the URL.'),
    signingSecret: secretName
      .optional()
      .describe('The name or ARN of the secret that holds a key to sign with. Default: requests are not signed.'),
    ...routing,
  }),
]);
export type WrittenDestination = z.output<typeof destinationSchema>;
