import * as z from 'zod';
import { MODES } from './config.js';
import { DAY, MINUTE } from '../util/time.js';
import { groupPattern, secretName, textLike } from './fields.js';
import { durationBetween, expecting } from './validate.js';

const grace = durationBetween(MINUTE, DAY);
const replacements = z.int().min(0).max(100);

// As Kubernetes names taints and resources.
const DOMAIN = '[a-z0-9](?:[-.a-z0-9]{0,251}[a-z0-9])?/';
const NAME = '[A-Za-z0-9](?:[-._A-Za-z0-9]{0,61}[A-Za-z0-9])?';
const taintKey = textLike(
  new RegExp(`^(?:${DOMAIN})?${NAME}$`),
  'a taint key without its value or effect, such as example.com/warming',
);
const resourceName = textLike(new RegExp(`^${DOMAIN}${NAME}$`), 'an extended resource such as nvidia.com/gpu');

const groupSchema = z.strictObject({
  grace: grace.optional().describe("Overrides the cluster's grace. From 1m to 1d."),
  expectNode: z.boolean().optional().describe('False for machines that never become Nodes, such as k0s controllers.'),
  role: z
    .enum(['worker', 'control-plane'])
    .optional()
    .describe('For installers whose tags do not say. Control-plane machines are never replaced.'),
  startupTaints: z.array(taintKey).max(50).optional().describe("Further startup taints, beside the cluster's."),
  expectResources: z
    .array(resourceName)
    .max(50)
    .optional()
    .describe('Extended resources, such as nvidia.com/gpu, that its Nodes must advertise to be usable.'),
});

const privateApiSchema = z.strictObject({
  vpcId: textLike(/^vpc-[0-9a-f]+$/, 'a VPC id such as vpc-0a1b2c3d').describe('The VPC that can reach the API.'),
  subnetIds: z
    .array(textLike(/^subnet-[0-9a-f]+$/, 'a subnet id such as subnet-0a1b2c3d'))
    .min(1)
    .max(16)
    .describe('Subnets for the reader. They need no route to the internet.'),
  securityGroupId: textLike(/^sg-[0-9a-f]+$/, 'a security group id such as sg-0a1b2c3d')
    .optional()
    .describe("The API's security group, which gets a rule that admits the reader."),
  port: z.int().min(1).max(65535).optional().describe("The API's port. Default: that of `endpoint`, else 443."),
});

const CERTIFICATES = /^(-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----\s*)+$/;

/** PEM, or base64 of PEM as a kubeconfig has it; always PEM afterwards. */
const certificateAuthority = z
  .string()
  .max(32_768)
  .transform((text) => (text.includes('-----') ? text : Buffer.from(text, 'base64').toString()).trim())
  .refine((pem) => CERTIFICATES.test(pem), {
    error: "expected certificates and no key, as PEM or as a kubeconfig's certificate-authority-data.",
  })
  .transform((pem) => `${pem}\n`);

export const clusterSchema = z.strictObject({
  name: textLike(
    // The name goes into table keys, S3 prefixes and IAM patterns, where / # * ? and $ all mean something.
    /^(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9._-]{0,99}$/,
    'up to 100 letters, digits, single dots, hyphens and underscores, starting with a letter or digit',
  ).describe("The name in the instances' cluster tag. Alone, it means an EKS cluster in this account and region."),
  mode: z
    .enum(MODES)
    .default('notify')
    .describe('`notify` only alerts, `dry-run` also says what it would replace, and `replace` does it.'),
  grace: grace
    .optional()
    .describe(
      'How long an instance has to become a usable Node, from 1m to 1d. Default: 8m; 20m for Windows and metal.',
    ),
  replaceOn: z
    .array(z.string())
    .max(200)
    .nullish()
    .describe('Further causes, or ids of your rules, that allow replacement if a sibling has joined.'),
  startupTaints: z
    .array(taintKey)
    .max(50)
    .nullish()
    .describe("Keys of taints that must go before a Node is usable, beside the well-known ones and its NodeClaim's."),
  keep: durationBetween(MINUTE, 7 * DAY)
    .optional()
    .describe('How long one failed machine of each incident is kept for debugging, from 1m to 7d. Default: none is.'),
  groups: z
    .record(groupPattern, groupSchema)
    .nullish()
    .describe('Settings by group name, where `*` stands for anything. The first match wins.'),
  selector: z
    .record(textLike(/^[^\n]{1,128}$/, 'a tag key of 1 to 128 characters'), z.string().max(256))
    .refine((tags) => Object.keys(tags).length > 0, 'expected at least one tag: no tags would match every instance.')
    .optional()
    .describe('Tags that together mark a member, for installers that set no known one. The value `*` matches any.'),
  budget: z
    .strictObject({
      group: replacements.default(3).describe('In each group.'),
      cluster: replacements.default(10).describe('In the whole cluster.'),
    })
    .prefault({})
    .describe('The most replacements in an hour, from 0 (none) to 100.'),
  expectProviderId: z
    .boolean()
    .default(true)
    .describe('False for a cluster without a cloud provider, whose Nodes never get a providerID.'),
  createAccessEntry: z
    .boolean()
    .optional()
    .describe('For EKS: whether the stack creates the access entry for its role. Default: false.'),
  kubeconfig: z
    .strictObject({
      secret: secretName.describe('The name or ARN of the secret that holds the kubeconfig.'),
      context: z.string().min(1).optional().describe('Default: its current context.'),
    })
    .optional()
    .describe('Reach the cluster with a kubeconfig in Secrets Manager that has a token or a client certificate.'),
  endpoint: textLike(/^https:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/, 'an https URL without a password')
    .refine((text) => URL.canParse(text), expecting('an https URL without a password'))
    .optional()
    .describe('Reach the API server at this URL, with aws-iam-authenticator. Needs `certificateAuthority`.'),
  certificateAuthority: certificateAuthority
    .optional()
    .describe("With `endpoint`: its CA, as PEM or as a kubeconfig's certificate-authority-data."),
  clusterId: textLike(/^[!-~]{1,255}$/, 'a cluster id without spaces')
    .optional()
    .describe("With `endpoint`: aws-iam-authenticator's cluster id. Default: the cluster's name."),
  privateApi: privateApiSchema.optional().describe('For an API that can be reached only from within a VPC.'),
});
export type WrittenCluster = z.output<typeof clusterSchema>;
