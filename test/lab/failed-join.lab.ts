// From a real failed join to Slack. Only AWS and Slack are stand-ins: the stack's bundles read the API server that
// the guest tried to join, its console, and what the stack's own SSM document prints there.
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { RBAC_GROUP, rbacManifest } from '../../lambda/adapters/kubernetes/rbac.js';
import { launchGroup, useAws } from '../integration/rig/index.js';
import { collectionOf } from '../integration/rig/kubernetes.js';
import { giveProfile, openWayOut } from '../integration/stack/fleet.js';
import { useStack } from '../integration/stack/stack.js';
import { startSlackWebhook, textsOf } from '../support/receivers/slack.js';
import { withBoot } from './lab.js';

const aws = useAws();
const stack = useStack(aws);
const slack = await startSlackWebhook();
afterAll(() => slack.close());

const saveSecret = (Name: string, SecretString: string) =>
  aws.client(SecretsManagerClient).send(new CreateSecretCommand({ Name, SecretString }));

it(
  'tells Slack of a geo-block that only the collector can prove',
  () =>
    withBoot('geo-blocked', async ({ cluster, guest }) => {
      for (const object of rbacManifest()) await cluster.send('POST', collectionOf(object), object);
      await saveSecret('lab/cluster', cluster.kubeadm(`kubeconfig user --org ${RBAC_GROUP} --client-name joinwatch`));
      await saveSecret('lab/slack', slack.url);
      await stack.deploy({
        clusters: [{ name: 'lab', kubeconfig: { secret: 'lab/cluster' } }],
        destinations: [{ type: 'slack-webhook', secret: 'lab/slack' }],
      });
      await stack.run();

      const [id] = await launchGroup(aws, { name: 'workers', tags: { 'kubernetes.io/cluster/lab': 'owned' } });
      await openWayOut(aws);
      await giveProfile(aws, 'workers', [id]);
      const [{ inputs }] = stack.template.one('SSM::Document').properties.Content.mainSteps;
      aws.consoles.set(id, guest.readConsole());
      aws.agents.set(id, { output: await guest.run(inputs.runCommand.join('\n')) });
      await stack.run(10);

      expect((await cluster.truth()).nodes).toEqual([]);
      expect(guest.readConsole()).toContain('returned error: 403');
      expect(guest.readConsole()).not.toContain('your location');
      expect(aws.callsTo('ec2:GetConsoleOutput')).not.toEqual([]);
      expect(slack.messages).toHaveLength(1);
      const message = textsOf(slack.messages[0]).join('\n');
      for (const part of [id, 'artifact-geo-blocked', 'not available in your location'])
        expect(message).toContain(part);
      expect(await stack.deniedCalls()).toEqual([]);
    }),
  30 * 60_000,
);
