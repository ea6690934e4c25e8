import type { Context } from 'aws-lambda';
import { createAlertQueue } from '../adapters/aws/alert-queue.js';
import { createClients } from '../adapters/aws/clients.js';
import { createCommands } from '../adapters/aws/commands.js';
import { createCompute } from '../adapters/aws/compute.js';
import { createEvidenceStore } from '../adapters/aws/evidence-store.js';
import { createInspector } from '../adapters/aws/inspector.js';
import { createScaling } from '../adapters/aws/scaling.js';
import { createTable } from '../adapters/aws/table.js';
import { systemClock } from '../adapters/clock.js';
import { connectCluster } from '../adapters/kubernetes/connect.js';
import { createTelemetry } from '../adapters/telemetry.js';
import type { ReconcilerSettings } from '../core/config/config.js';
import { testCluster } from '../core/doctor/cluster.js';
import { isForDoctor, readRequest, type TestResult } from '../core/doctor/protocol.js';
import type { ReconcilerPorts } from '../core/model/ports.js';
import { reconcile, type PassSummary } from '../core/reconcile/reconcile.js';
import { SECOND } from '../core/util/time.js';
import { readSettings } from './settings.js';

// For the calls under way when the pass stops. Its lease runs as much longer, and so ends when this function must.
const WIND_DOWN = 10 * SECOND;

const { stack, table, bucket, document, alertQueueUrl, reader, clusters, core: settings } = readSettings('reconciler');
const clients = createClients({ clusters });
const telemetry = createTelemetry({ stack, cluster: settings.cluster.name });
const ports: ReconcilerPorts = {
  clock: systemClock,
  compute: createCompute(clients),
  scaling: createScaling(clients),
  commands: createCommands(clients, document),
  cluster: connectCluster(settings.cluster, clients, { reader }),
  inspector: createInspector(clients),
  table: createTable(table),
  evidence: createEvidenceStore(bucket, settings.installation),
  queue: createAlertQueue(alertQueueUrl),
  telemetry,
};

export async function handler(
  event: unknown,
  context: Context,
): Promise<PassSummary | ReconcilerSettings | TestResult[]> {
  if (isForDoctor(event)) {
    const request = readRequest(event, 'settings', 'cluster');
    return request.doctor === 'settings' ? settings : testCluster(ports, settings, request.roleArn);
  }
  try {
    return await reconcile(ports, settings, systemClock.now() + context.getRemainingTimeInMillis() - WIND_DOWN);
  } finally {
    telemetry.flush();
  }
}
