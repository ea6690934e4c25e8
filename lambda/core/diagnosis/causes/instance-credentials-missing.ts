import { hint, proof, sign, type CauseDefinition } from '../definition.js';

/** Older kubelets look for ECR credentials at every start, on any cloud. */
const ECR_HELPER = /while getting AWS credentials/i;

export const instanceCredentialsMissing: CauseDefinition = {
  id: 'instance-credentials-missing',
  stage: 'bootstrap',
  title: 'No instance credentials',
  meaning: 'The instance has no instance profile, or no usable credentials.',
  replace: 'sibling',
  yieldsTo: ['clock-skew'],
  summaries: ['The machine found no usable AWS credentials: {detail}'],
  steps: {
    any: [
      'See whether a profile is attached: `aws ec2 describe-iam-instance-profile-associations --filters Name=instance-id,Values={instance} --region {region}`',
      'Name an instance profile in the launch template, and check that it holds a role that trusts ec2.amazonaws.com.',
    ],
  },
  signatures: [
    ...sign({ needs: ['pull-without-credentials'], with: ECR_HELPER }, /NoCredentialProviders/),
    ...proof(
      { except: ECR_HELPER },
      /NoCredentialProviders|no valid providers in chain|Unable to locate credentials|NoCredentialsError/,
      /no EC2 (?:IMDS|instance) role found|EC2RoleRequestError|Failed to get the instance profile (?:name|credentials)/,
      /Error when retrieving credentials from|No credentials specified or obtained/,
      /no providers in chain provided credentials|CredentialsNotLoaded|Could not load credentials from any/,
    ),
    ...sign(
      { except: /WebIdentity/i },
      /failed to (?:refresh cached|retrieve) credentials|get credentials: failed|EmptyStaticCreds|AssumeRoleUnauthorizedAccess/,
      /InvalidClientTokenId|InvalidAccessKeyId|security token included in the request is (?:invalid|expired)/,
      /not able to validate the provided access credentials|SignatureDoesNotMatch/,
    ),
    ...hint(/getting credentials: exec: (?:exit status|executable \S+ failed)/),
    ...sign(/\(ExpiredToken\w*\)|api error ExpiredToken|ExpiredToken: |PartialCredentialsError/),
  ],
};
