import { usesAmazonDns } from './api-endpoint.js';
import { command, fail, notChecked, pass, type Check } from './check.js';
import { optional } from './lookups.js';
import { forVpcOwner, isAutoMode, isKops, mightWorkAround, needsAwsIdentity, systemOf } from './platform.js';

export const vpcDns: Check = {
  id: 'vpc-dns',
  title: 'VPC DNS',
  byHand: ({ aws, vpcId }) => aws`ec2 describe-vpc-attribute --vpc-id ${vpcId} --attribute enableDnsSupport`,
  async judge(context) {
    const { aws, lookups, vpcId, instance } = context;
    const { resolution, hostnames } = await lookups.vpcDns(vpcId);
    if (resolution && hostnames) return pass(`${vpcId} has DNS resolution and host names on.`);
    const setting = resolution ? 'Hostnames' : 'Support';
    const detail = `${vpcId} has enableDns${setting} off`;
    const turnOn = aws`ec2 modify-vpc-attribute --vpc-id ${vpcId} --enable-dns-${setting.toLowerCase()} Value=true`;
    const advice = await forVpcOwner(context, `Turn it on: ${turnOn}`);
    if (!resolution) {
      if (!usesAmazonDns(await lookups.dhcpOptions(vpcId))) {
        return notChecked(`${detail} and DNS servers of its own, which cannot be asked from here.`);
      }
      const unsure = await mightWorkAround(context, 'proxy', 'ownResolver');
      const proves = unsure === '' && needsAwsIdentity(context);
      return fail('dns-failure', proves, `${detail}, and no DNS server of its own.${unsure}`, advice);
    }
    if (!context.eks) return pass(`${detail}, which a join does not need unless it uses a private hosted zone.`);
    return !instance || instance.privateDnsName
      ? fail('dns-failure', false, `${detail}; EKS and private endpoint names need it.`, advice)
      : fail('node-name-mismatch', false, `${detail}, and the instance has no private DNS name.`, advice);
  },
};

export const dhcpDomain: Check = {
  id: 'dhcp-domain',
  title: 'DHCP domain and host name',
  byHand: ({ aws }) => aws`ec2 describe-dhcp-options`,
  async judge(context) {
    const { aws, lookups, vpcId, imageId, instance, region, readUserData } = context;
    const options = await lookups.dhcpOptions(vpcId);
    const standard = region === 'us-east-1' ? 'ec2.internal' : `${region}.compute.internal`;
    const domain = options?.domainNames[0] ?? standard;
    if (domain === standard) return pass(`DHCP gives ${vpcId} no domain other than ${standard}.`);
    const detail = `DHCP option set ${options?.id} sets the domain ${domain}, so the host name is not ${instance?.privateDnsName ?? 'the private DNS name'}`;
    if (!context.cluster.expectProviderId) return pass(`${detail}; without a cloud provider that does no harm.`);
    const [image, userData] = await Promise.all([optional(lookups.image(imageId)), optional(readUserData())]);
    const namesItself = image && ['al2023', 'al2', 'bottlerocket'].includes(systemOf(image) ?? '');
    if (namesItself || isKops(context) || isAutoMode(context) || userData?.ownNodeName) {
      return pass(`${detail}; this machine does not name its Node after the host.`);
    }
    const effect = 'A kubelet that uses the host name is refused, or not found by the cloud controller.';
    const advice = `Start the kubelet with --hostname-override set to the private DNS name: ${aws`ec2 describe-instances ${instance ? ['--instance-ids', instance.id] : ['--filters', `Name=vpc-id,Values=${vpcId}`]} --query ${'Reservations[].Instances[].PrivateDnsName'}`}`;
    return fail('node-name-mismatch', false, `${detail}. ${effect}`, advice);
  },
};

export const subnetAddresses: Check = {
  id: 'subnet-addresses',
  title: 'Free addresses in the subnet',
  byHand: ({ aws, subnetId }) => aws`ec2 describe-subnets --subnet-ids ${subnetId}`,
  async judge({ lookups, vpcId, subnetId, instance, node }) {
    const subnet = (await lookups.subnets(vpcId)).find(({ id }) => id === subnetId);
    if (subnet === undefined) return notChecked(`${subnetId} is not visible.`);
    if (subnet.cidr === null) return pass(`${subnetId} is IPv6-only.`);
    const detail = `${subnetId} (${subnet.cidr}) has ${subnet.freeAddresses} free addresses`;
    if (subnet.freeAddresses > 0) return pass(`${detail}.`);
    if (!instance) return fail('ip-exhausted', true, `${detail}.`, 'Free some, or launch in another subnet.');
    if (!node || node.ready) return pass(`${detail}, but the instance has its own, and needs no more to join.`);
    const cni = (await lookups.systemPods(node.name)).find(({ name }) => /^aws-node-(?!termination)/.test(name));
    if (!cni || cni.ready) return pass(`${detail}, but no Amazon VPC CNI on this Node is waiting for one.`);
    const effect = `the VPC CNI (${cni.name}) is not ready. It might take addresses from another subnet.`;
    const advice = `Free some or use a larger subnet. Confirm with: ${command`kubectl logs -n kube-system ${cni.name} -c aws-node`}`;
    return fail('ip-exhausted', false, `${detail}, and ${effect}`, advice);
  },
};
