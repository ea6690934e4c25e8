import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import type { Alert } from '../../core/alerts/alert.js';
import { DeliveryError } from '../../core/notify/deliver.js';
import { renderEvent } from '../../core/notify/event.js';
import { call, clientConfig, required } from '../aws/call.js';

const ACTION = 'events:PutEvents';

export function createEmitter(timeout: number): (busName: string, alert: Alert) => Promise<void> {
  const client = new EventBridgeClient(clientConfig());

  return async (busName, alert) => {
    const { source, detailType, detail } = renderEvent(alert);
    const command = new PutEventsCommand({
      Entries: [
        {
          EventBusName: busName,
          Source: source,
          DetailType: detailType,
          Time: new Date(alert.at),
          Detail: JSON.stringify(detail),
        },
      ],
    });
    const { FailedEntryCount, Entries } = await call(ACTION, (options) => client.send(command, options), timeout);
    const entry = required(ACTION, 'entry', Entries?.[0]);
    // The call succeeds even when its entry does not.
    if (FailedEntryCount) {
      const { ErrorCode = 'unknown error', ErrorMessage = 'no reason given' } = entry;
      throw new DeliveryError(`EventBridge did not accept the event: ${ErrorCode} (${ErrorMessage})`);
    }
  };
}
