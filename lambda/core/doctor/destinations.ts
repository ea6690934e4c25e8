// `joinwatch doctor --send-test`, inside the notifier: the path of a real alert, but its result comes straight back.
import type { Destination } from '../config/config.js';
import { messageOf } from '../util/errors.js';
import { deliver, type NotifierPorts } from '../notify/deliver.js';
import { testAlert } from '../notify/test-alert.js';
import { outcomesOf, type DoctorRequest, type TestResult } from './protocol.js';

/** One alert to each destination, whatever its severity, groups and causes, in the name of a cluster that it serves. */
export function sendTestAlerts(
  { installation, clusters }: Extract<DoctorRequest, { doctor: 'send-test' }>,
  ports: NotifierPorts,
  destinations: Destination[],
): Promise<TestResult[]> {
  const now = ports.clock.now();
  return Promise.all(
    destinations.map(async (destination) => {
      const { name, type } = destination;
      const { pass, note, fail } = outcomesOf('destination', name);
      const cluster = clusters.find((each) => destination.clusters?.includes(each.name) ?? true);
      if (!cluster) return note('Nothing was sent: it serves none of the clusters tested.');
      try {
        await deliver({ destination: name, alert: testAlert(cluster, installation, now) }, ports, destinations);
        return pass(`${SERVICES[type]} accepted the test alert.`);
      } catch (error) {
        return fail(messageOf(error).replace(`${name}: `, ''), fixFor(destination));
      }
    }),
  );
}

const SERVICES: Record<Destination['type'], string> = {
  'slack-webhook': 'Slack',
  'slack-bot': 'Slack',
  pagerduty: 'PagerDuty',
  webhook: 'The webhook',
  sns: 'SNS',
  eventbridge: 'EventBridge',
};

function fixFor(destination: Destination): string {
  switch (destination.type) {
    case 'slack-webhook':
      return `Check that the secret ${destination.secret} holds the URL of an active incoming webhook.`;
    case 'slack-bot':
      return `Check that the secret ${destination.secret} holds a bot token with chat:write, and invite the bot to ${destination.channel}.`;
    case 'pagerduty':
      return `Check that the secret ${destination.secret} holds an Events v2 integration key of the ${destination.region} region.`;
    case 'webhook':
      return `Check that the secret ${destination.secret} holds an https:// URL that answers a POST with 2xx${destination.signingSecret ? `, and that the receiver has the key in ${destination.signingSecret}` : ''}.`;
    case 'sns':
      return "Check that the topic exists, and that its policy and its key's let the notifier's role publish.";
    case 'eventbridge':
      return `Check that the event bus ${destination.busName} exists in this account and region.`;
  }
}
