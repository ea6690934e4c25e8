import { findApiPath } from './api-path.js';
import { aws, fail, notChecked, pass, type Check } from './check.js';
import { overlaps, rangesOf } from './filters.js';
import { mightWorkAround, unlessProxied } from './platform.js';
import { ANYWHERE, findWayOut } from './way-out.js';

export const publicAccess: Check = {
  id: 'public-access',
  title: "The public endpoint's allow list",
  byHand: (context) =>
    aws(context)`eks describe-cluster --name ${context.cluster.name} --query cluster.resourcesVpcConfig`,
  async judge(context) {
    const path = await findApiPath(context);
    if (path.kind !== 'public') return null;
    const allowed = path.cluster.publicAccessCidrs;
    if (allowed.includes(ANYWHERE)) return pass('The public endpoint admits every address.');
    const way = await findWayOut(context.lookups, context.instance);
    if (way.kind !== 'open') return notChecked(`The instance's public address is unknown: ${way.why}.`);
    const refused = way.sourceAddresses.filter((address) => !overlaps(rangesOf(address), rangesOf(...allowed)));
    if (refused.length === 0) return pass(`The public endpoint admits ${way.sourceAddresses.join(', ')}.`);
    const unsure = path.doubt || (await mightWorkAround(context, 'proxy'));
    const verdict = fail(
      'api-unreachable',
      unsure === '' && refused.length === way.sourceAddresses.length,
      `The API has only a public endpoint, whose publicAccessCidrs leave out ${refused.join(', ')} (through ${way.via}).${unsure}`,
      `Turn on the private endpoint: ${aws(context)`eks update-cluster-config --name ${context.cluster.name} --resources-vpc-config endpointPrivateAccess=true`}`,
    );
    return unlessProxied(context, verdict);
  },
};
