import { ACTIVITIES } from '../common.js';
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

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
  steps: {
    any: [
      ACTIVITIES,
      'Check that the AMI, key pair, security groups, subnet and instance profile in the launch template exist.',
      'For an encrypted volume, let the launching role (AWSServiceRoleForAutoScaling, or the autoscaler’s) use the KMS key.',
    ],
  },
  signatures: [
    ...proof(
      { exclusive: true },
      /Client error on launch|InvalidKMSKey|KMS key provided is in an incorrect state|encrypted .{0,80}KMS key/,
      /valid fully-formed launch template|Invalid IAM Instance Profile|iamInstanceProfile\.\w+ is invalid/,
      /InvalidAMIID\.|InvalidKeyPair\.NotFound|InvalidLaunchTemplate\w*\.|InvalidBlockDeviceMapping/,
      /The (?:image id|key pair) .{0,160}does not exist|Not authorized for images|launch template.{0,80}does not exist/,
      /Ec2(?:LaunchTemplate|SecurityGroup|Subnet)(?:NotFound|VersionMismatch|InvalidConfiguration)/,
      /Iam(?:InstanceProfile|NodeRole)NotFound|not authorized to use launch template|User data is limited to/,
      /not authorized to perform:? (?:ec2:(?:RunInstances|CreateFleet)|iam:PassRole)/,
      /is smaller than snapshot|does not match the architecture .{0,40}specified AMI/,
      /accept terms and subscribe|ServiceLinkedRoleCreationNotPermitted|not eligible for Free Tier/,
    ),
    ...proof(
      { with: LAUNCHING, except: POD_ADDRESSES, exclusive: true },
      /InsufficientFreeAddresses|(?:not enough|insufficient) free addresses/,
      /InvalidGroup\.NotFound|InvalidSubnet|The (?:security group|subnet ID) .{0,60}does not exist/,
      /requested configuration is currently not supported|PendingVerification|OptInRequired/,
    ),
    ...sign({ except: POD_ADDRESSES }, /not enough free addresses in subnet .{0,40}requested number of instances/),
    ...sign(
      { wrapper: true },
      /Launching EC2 instance failed|AsgInstanceLaunchFailures|Could not launch (?:Spot|On-Demand) Instances/,
      /Client\.InternalError|Instance became unhealthy while waiting for instance to be in InService/,
    ),
    ...proof(
      {
        with: /fleet error|RunInstances|CreateFleet|launching (?:EC2 )?instance|launch template|nodeclaim/i,
        exclusive: true,
      },
      /UnauthorizedOperation|not authorized to perform this operation/,
    ),
    ...sign(
      { with: /error|fail/i },
      /with fleet error|(?:calling the|operation error EC2:) (?:RunInstances|CreateFleet)/,
    ),
    ...hint(/failed to (?:run|launch) instance|Error launching source instance/),
    ...sign(/instance type .{0,40}is not supported in your requested Availability Zone|belong to different networks/),
    ...sign({ with: LAUNCHING, except: POD_ADDRESSES }, /InvalidParameter(?:Value|Combination)/),
    ...sign(/no subnets matched selector|no security groups exist given constraints|no amis exist given constraints/),
    ...sign(/failed to find ami|found no AMIs|failed to (?:discover|resolve|look ?up) (?:any )?(?:amis?|image id)\b/),
    ...hint(/(?:failed to|unable to|error) creat(?:e|ing) (?:\w+ )?(?:instance|server)\b/),
  ],
};
