import { usesAmazonDns } from './api-path.js';
import { aws, command, fail, notChecked, pass, type Check } from './check.js';
import { optional } from './lookups.js';
import { isAutoMode, isKops, mightWorkAround, needsAwsIdentity, systemOf } from './platform.js';

export const vpcDns: Check = {
  id: 'vpc-dns',
  title: 'VPC DNS',
  byHand: (context) => aws(context)`ec2 describe-vpc-attribute --vpc-id ${context.vpcId} --attribute enableDnsSupport`,
  async judge(context) {
    const { lookups, vpcId, instance } = context;
    const dns = await lookups.vpcDns(vpcId);
    const turnOn = (setting: string): string =>
      `Turn it on: ${aws(context)`ec2 modify-vpc-attribute --vpc-id ${vpcId} --enable-dns-${setting} Value=true`}`;
    if (!dns.resolution) {
      const detail = `${vpcId} has enableDnsSupport off`;
      if (!usesAmazonDns(await lookups.dhcpOptions(vpcId))) {
        return notChecked(`${detail} and DNS servers of its own, which cannot be asked from here.`);
      }
      const unsure = await mightWorkAround(context, 'proxy', 'ownResolver');
      const proves = unsure === '' && needsAwsIdentity(context);
      return fail('dns-failure', proves, `${detail}, and no DNS server of its own.${unsure}`, turnOn('support'));
    }
    if (dns.hostnames) return pass(`${vpcId} has DNS resolution and host names on.`);
    const detail = `${vpcId} has enableDnsHostnames off`;
    if (!context.eks) return pass(`${detail}, which a join does not need unless it uses a private hosted zone.`);
    return instance.privateDnsName
      ? fail('dns-failure', false, `${detail}; EKS and private endpoint names need it.`, turnOn('hostnames'))
      : fail('node-name-mismatch', false, `${detail}, and the instance has no private DNS name.`, turnOn('hostnames'));
  },
};

export const dhcpDomain: Check = {
  id: 'dhcp-domain',
  title: 'DHCP domain and host name',
  byHand: (context) => aws(context)`ec2 describe-dhcp-options`,
  async judge(context) {
    const { lookups, vpcId, instance, region } = context;
    const options = await lookups.dhcpOptions(vpcId);
    const standard = region === 'us-east-1' ? 'ec2.internal' : `${region}.compute.internal`;
    const domain = options?.domainNames[0];
    if (options === null || domain === undefined || domain === standard) {
      return pass(`DHCP gives ${vpcId} no domain other than ${standard}.`);
    }
    const detail = `DHCP option set ${options.id} sets the domain ${domain}, so the host name is not ${instance.privateDnsName ?? 'the private DNS name'}`;
    if (!context.cluster.expectProviderId) return pass(`${detail}; without a cloud provider that does no harm.`);
    const [image, userData] = await Promise.all([
      optional(lookups.image(instance.imageId)),
      optional(lookups.userData(instance)),
    ]);
    const namesItself = image && ['eks-al2023', 'eks-al2', 'bottlerocket'].includes(systemOf(image));
    if (namesItself || isKops(context) || isAutoMode(context) || userData?.instanceIdName) {
      return pass(`${detail}; this machine does not name its Node after the host.`);
    }
    return fail(
      'node-name-mismatch',
      false,
      `${detail}. A kubelet that uses the host name is refused, or not found by the cloud controller.`,
      `Start the kubelet with --hostname-override set to the private DNS name: ${aws(context)`ec2 describe-instances --instance-ids ${instance.id} --query ${'Reservations[].Instances[].PrivateDnsName'}`}`,
    );
  },
};

export const subnetAddresses: Check = {
  id: 'subnet-addresses',
  title: 'Free addresses in the subnet',
  byHand: (context) => aws(context)`ec2 describe-subnets --subnet-ids ${context.subnetId}`,
  async judge(context) {
    const { lookups, vpcId, subnetId, node } = context;
    const subnet = (await lookups.subnets(vpcId)).find(({ id }) => id === subnetId);
    if (subnet === undefined) return notChecked(`${subnetId} is not visible.`);
    if (subnet.cidr === null) return pass(`${subnetId} is IPv6-only.`);
    const detail = `${subnetId} (${subnet.cidr}) has ${subnet.freeAddresses} free addresses`;
    if (subnet.freeAddresses > 0) return pass(`${detail}.`);
    if (node === null || node.ready) return pass(`${detail}, but the instance has its own, and needs no more to join.`);
    const cni = (await lookups.systemPods(node.name)).find(
      ({ name }) => name.startsWith('aws-node-') && !name.includes('termination'),
    );
    if (cni === undefined || cni.ready)
      return pass(`${detail}, but no Amazon VPC CNI on this Node is waiting for one.`);
    return fail(
      'ip-exhausted',
      false,
      `${detail}, and the VPC CNI (${cni.name}) is not ready. It might take addresses from another subnet.`,
      `Free some or use a larger subnet. Confirm with: ${command`kubectl logs -n kube-system ${cni.name} -c aws-node`}`,
    );
  },
};
