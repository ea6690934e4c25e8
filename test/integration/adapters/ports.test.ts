import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateQueueCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { writeCollectorReply } from '../../../cli/simulator/collector-reply.js';
import { createAlertQueue } from '../../../lambda/adapters/aws/alert-queue.js';
import { createClients } from '../../../lambda/adapters/aws/clients.js';
import { createCommands } from '../../../lambda/adapters/aws/commands.js';
import { createCompute } from '../../../lambda/adapters/aws/compute.js';
import { createEvidenceStore } from '../../../lambda/adapters/aws/evidence-store.js';
import { createScaling } from '../../../lambda/adapters/aws/scaling.js';
import { createTable } from '../../../lambda/adapters/aws/table.js';
import { connectCluster } from '../../../lambda/adapters/kubernetes/connect.js';
import { COLLECTOR_SCRIPT, COLLECTOR_TIMEOUT_SECONDS } from '../../../lambda/core/evidence/collector/script.js';
import { describePorts, FLEET } from '../../adapters/port-contract.js';
import { launchGroup, makeTable, useAws, useKubernetes } from '../rig/index.js';

const aws = useAws();
const kube = useKubernetes('demo');

describePorts(async () => {
  const [joined, notReady, stuck] = await launchGroup(aws, { name: FLEET.group, size: 3, tags: FLEET.tags });
  aws.consoles.set(stuck, FLEET.console);
  aws.agents.set(stuck, { output: writeCollectorReply([{ name: 'kubelet', text: FLEET.kubeletLog }]) });
  aws.eksClusters.set('demo', kube.asEksCluster());
  await kube.grantJoinwatch('testing');
  await kube.addNode({ name: 'joined', instanceId: joined });
  await kube.addNode({ name: 'not-ready', instanceId: notReady, ready: false });
  for (const nodeName of ['joined', 'not-ready']) await kube.addNodeEvent({ nodeName, reason: 'RegisteredNode' });
  await makeTable(aws, 'state');
  await aws.client(S3Client).send(new CreateBucketCommand({ Bucket: 'evidence' }));
  const sqs = aws.client(SQSClient);
  const { QueueUrl } = await sqs.send(
    new CreateQueueCommand({ QueueName: 'alerts.fifo', Attributes: { FifoQueue: 'true' } }),
  );

  const clients = createClients();
  return {
    joined,
    notReady,
    stuck,
    ports: {
      compute: createCompute(clients),
      scaling: createScaling(clients),
      commands: createCommands(clients, { script: COLLECTOR_SCRIPT, timeoutSeconds: COLLECTOR_TIMEOUT_SECONDS }),
      cluster: connectCluster({ name: 'demo', access: { kind: 'eks', createAccessEntry: false } }, clients),
      table: createTable('state'),
      evidence: createEvidenceStore('evidence', aws.installation),
      queue: createAlertQueue(QueueUrl),
    },
    // moto does everything at once.
    settle: () => {},
    async drainQueue() {
      const { Messages } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
      return Messages.map(({ Body }) => JSON.parse(Body));
    },
  };
});
