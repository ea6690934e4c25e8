import { hint, proof, sign, type CauseDefinition } from '../definition.js';
import { LAUNCHES } from '../steps.js';

const LAUNCHING =
  /launch|CreateFleet|RunInstances|(?:creat(?:e|ing)|run) (?:\w+ )?(?:instance|machine|nodeclaim)|number of instances|fleet error|Auto ?Scaling|NodeGroup|Asg[A-Z]/i;
const POD_ADDRESSES = /AssignPrivateIp|CreateNetworkInterface|ipamd|awsutils|\bENI\b/i;

export const launchRejected: CauseDefinition = {
  id: 'launch-rejected',
  stage: 'launch',
  title: 'Launch rejected',
  meaning: 'EC2 refused the launch or killed the instance at once: KMS key, AMI, profile, template or a full subnet.',
  replace: 'no',
  summaries: ['EC2 rejected the launch: {detail}'],
  steps: [
    {
      when: /Client error on launch|KMS/i,
      say: 'Let the launching role (AWSServiceRoleForAutoScaling, or the autoscaler’s) use the volume’s KMS key. If the template names none, it is the account’s default: `aws ec2 get-ebs-default-kms-key-id --region {region}`',
    },
    {
      when: /Instance ?Profile/i,
      say: 'Check that the instance profile exists. A new one is refused for some seconds, so wait after creating it: `aws iam get-instance-profile --instance-profile-name {profile}`',
    },
    {
      when: /key ?pair/i,
      say: 'Create the key pair again, or make a launch template version without it: `aws ec2 describe-key-pairs --region {region}`',
    },
    {
      when: /smaller than snapshot/i,
      say: 'Make the volume in the block device mapping at least as large as the AMI’s snapshot.',
    },
    { when: /free ?addresses/i, say: 'Free addresses in the subnet, or add a subnet with room.' },
    {
      when: /not authorized|UnauthorizedOperation/i,
      say: 'Allow the launching role the action that it is denied, and iam:PassRole on the node role.',
    },
    {
      otherwise: true,
      cloud: ['aws'],
      say: 'Check that the AMI, key pair, security groups, subnet and instance profile that the launch names exist.',
    },
    ...LAUNCHES,
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /Client error on launch|InvalidKMSKey|KMS key provided is in an incorrect state|encrypted .{0,80}KMS key/,
        'Client.InternalError: Client error on launch',
        'Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state',
        'One or more of the attached Amazon EBS volumes are encrypted with an inaccessible AWS KMS key.',
      ],
      [
        /valid fully-formed launch template|Invalid IAM Instance Profile|iamInstanceProfile\.\w+ is invalid/,
        'You must use a valid fully-formed launch template.',
        'Value (workers) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name',
      ],
      [
        /InvalidAMIID\.|InvalidKeyPair\.NotFound|InvalidLaunchTemplate\w*\.|InvalidBlockDeviceMapping/,
        "api error InvalidAMIID.NotFound: The image id '[ami-0a1b2c3d]' does not exist",
        'api error InvalidKeyPair.NotFound',
        'api error InvalidLaunchTemplateName.NotFoundException',
        'with fleet error(s), InvalidBlockDeviceMapping: Invalid device name',
      ],
      [
        /The (?:image id|key pair) .{0,160}does not exist|Not authorized for images|launch template.{0,80}does not exist/,
        "The key pair 'ops' does not exist",
        'AuthFailure: Not authorized for images: [ami-0a1b2c3d]',
        'At least one of the launch templates specified in the request does not exist',
      ],
      [
        /Ec2(?:LaunchTemplate|SecurityGroup|Subnet)(?:NotFound|VersionMismatch|InvalidConfiguration)/,
        '"code": "Ec2LaunchTemplateNotFound"',
      ],
      [
        /Iam(?:InstanceProfile|NodeRole)NotFound|not authorized to use launch template|User data is limited to/,
        '"code": "IamInstanceProfileNotFound"',
        'You are not authorized to use launch template: lt-0a1b2c3d',
        'InvalidParameterValue: User data is limited to 16384 bytes',
      ],
      [
        /not authorized to perform:? (?:ec2:(?:RunInstances|CreateFleet)|iam:PassRole)/,
        'User: arn:aws:sts::111122223333:assumed-role/karpenter/1 is not authorized to perform: iam:PassRole',
      ],
      [
        /is smaller than snapshot|does not match the architecture .{0,40}specified AMI/,
        "Volume of size 2GB is smaller than snapshot 'snap-0a1b2c3d', expect size >= 20GB",
        "The architecture 'arm64' of the specified instance type does not match the architecture 'x86_64' of the specified AMI.",
      ],
      [
        /accept terms and subscribe|ServiceLinkedRoleCreationNotPermitted|not eligible for Free Tier/,
        'In order to use this AWS Marketplace product you need to accept terms and subscribe.',
        'api error AuthFailure.ServiceLinkedRoleCreationNotPermitted',
        'The specified instance type is not eligible for Free Tier.',
      ],
    ),
    ...proof(
      { with: LAUNCHING, except: POD_ADDRESSES, exclusive: true },
      [
        /InsufficientFreeAddresses|(?:not enough|insufficient) free addresses/,
        "creating instance, InsufficientFreeAddressesInSubnet: There are not enough free addresses in subnet 'subnet-0a1b2c3d'",
      ],
      [
        /InvalidGroup\.NotFound|InvalidSubnet|The (?:security group|subnet ID) .{0,60}does not exist/,
        "creating instance, InvalidGroup.NotFound: The security group 'sg-0a1b2c3d' does not exist",
        'creating instance, InvalidSubnetID.NotFound',
      ],
      [
        /requested configuration is currently not supported|PendingVerification|OptInRequired/,
        'The requested configuration is currently not supported. Launching EC2 instance failed.',
        'RunInstances, api error PendingVerification: Your request for accessing resources in this region is being validated',
        'RunInstances, api error OptInRequired: You are not subscribed to this service',
      ],
    ),
    ...sign(
      { wrapper: true },
      [
        /Launching EC2 instance failed|AsgInstanceLaunchFailures|Could not launch (?:Spot|On-Demand) Instances/,
        'Status Reason: The placement group is in use. Launching EC2 instance failed.',
        'AsgInstanceLaunchFailures: Could not launch On-Demand Instances.',
      ],
      [
        /Client\.InternalError|Instance became unhealthy while waiting for instance to be in InService/,
        '"Code": "Client.InternalError"',
        'Instance became unhealthy while waiting for instance to be in InService state.',
      ],
    ),
    ...proof(
      {
        with: /fleet error|RunInstances|CreateFleet|launching (?:EC2 )?instance|launch template|nodeclaim/i,
        exclusive: true,
      },
      [
        /UnauthorizedOperation|not authorized to perform this operation/,
        'with fleet error(s), UnauthorizedOperation: You are not authorized to perform this operation.',
      ],
    ),
    ...sign({ with: /error|fail/i }, [
      /with fleet error|(?:calling the|operation error EC2:) (?:RunInstances|CreateFleet)/,
      'creating instance, with fleet error(s), InternalError',
      'An error occurred (Unsupported) when calling the RunInstances operation',
    ]),
    ...hint([/failed to (?:run|launch) instance/, 'failed to run instance: request canceled']),
    ...sign([
      /instance type .{0,40}is not supported in your requested Availability Zone|belong to different networks/,
      'Your requested instance type (m7i.large) is not supported in your requested Availability Zone (us-east-1e).',
      'Security group sg-0a1b2c3d and subnet subnet-0a1b2c3d belong to different networks.',
    ]),
    ...sign({ with: LAUNCHING, except: POD_ADDRESSES }, [
      /InvalidParameter(?:Value|Combination)/,
      'creating instance, InvalidParameterCombination: Network interfaces and an instance-level subnet ID may not both be specified',
    ]),
    ...sign([
      /no subnets matched selector|no amis exist given constraints|"error":"no (?:subnets|security groups) found/,
      'no subnets matched selector [{map[karpenter.sh/discovery:demo]}]',
      'no amis exist given constraints',
      '{"message":"failed listing instance types","error":"no subnets found"}',
    ]),
    ...sign([
      /failed to find ami|found no AMIs|failed to (?:discover|resolve|look ?up) (?:any )?(?:amis?|image id)\b/,
      'failed to find AMI with name "capa-ami-ubuntu"',
      'found no AMIs with name "capa-ami-ubuntu"',
      'failed to discover any AMIs for alias al2023@v20990101',
    ]),
    ...hint([
      /(?:failed to|unable to|error) creat(?:e|ing) (?:\w+ )?(?:instance|server)\b/,
      'failed to create AWSMachine instance: no subnets available',
    ]),
  ],
};
