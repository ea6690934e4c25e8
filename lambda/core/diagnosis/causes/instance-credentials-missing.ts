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
  steps: [
    {
      when: /InvalidAccessKeyId|InvalidClientTokenId|ExpiredToken|security token/i,
      say: 'AWS refused the credentials. Those of a new role need some seconds, so retry; otherwise remove any fixed keys from the image and user data.',
    },
    {
      cloud: ['aws'],
      say: 'See whether a profile is attached: `aws ec2 describe-iam-instance-profile-associations --filters Name=instance-id,Values={instance} --region {region}`',
    },
    {
      otherwise: true,
      cloud: ['aws'],
      say: 'Launch with an instance profile, and check that it holds a role that trusts ec2.amazonaws.com.',
    },
    {
      not: ['aws'],
      say: 'Give the bootstrap keys of its own (S3_ACCESS_KEY_ID and S3_SECRET_ACCESS_KEY on kOps).',
    },
  ],
  signatures: [
    ...sign({ needs: ['pull-without-credentials'] }, [
      /while getting AWS credentials NoCredentialProviders/,
      'aws_credentials.go:77] while getting AWS credentials NoCredentialProviders: no valid providers in chain',
    ]),
    ...proof(
      { except: ECR_HELPER },
      [
        /NoCredentialProviders: no valid|Unable to locate credentials(?:\.|\W*$)|EC2RoleRequestError: |no EC2 (?:IMDS|instance) role found/,
        'could not get token: NoCredentialProviders: no valid providers in chain. Deprecated.',
        'Unable to locate credentials. You can configure credentials by running "aws configure".',
        'caused by: EC2RoleRequestError: no EC2 instance role found',
        'failed to refresh cached credentials, no EC2 IMDS role found',
      ],
      [
        /== Failed to get the instance profile (?:name|credentials)|Error when retrieving credentials from [\w-]+: /,
        '== Failed to get the instance profile name ==',
        'Error when retrieving credentials from Ec2InstanceMetadata: No credentials found in credential_source',
      ],
    ),
    ...sign(
      { except: /WebIdentity/i },
      [
        /failed to (?:refresh cached|retrieve) credentials[,:]|EmptyStaticCreds: |Partial credentials found in /,
        'get identity: get credentials: failed to refresh cached credentials, process provider error',
        'EmptyStaticCreds: static credentials are empty',
        'Partial credentials found in env, missing: AWS_SECRET_ACCESS_KEY',
      ],
      [
        /(?:api error |An error occurred \()?(?:InvalidClientTokenId|InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken(?:Exception)?)(?:: |\) when|<\/Code)/,
        'An error occurred (InvalidClientTokenId) when calling the GetCallerIdentity operation',
      ],
      [
        /The security token included in the request is (?:invalid|expired)/,
        'UnrecognizedClientException: The security token included in the request is invalid',
      ],
    ),
    ...hint([
      /getting credentials: exec: (?:exit status|executable \S+ failed)/,
      'getting credentials: exec: executable /usr/bin/aws-iam-authenticator failed with exit code 1',
    ]),
  ],
};
