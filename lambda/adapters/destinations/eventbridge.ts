import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import type { Alert } from '../../core/alerts/alert.js';
import { DeliveryError } from '../../core/notify/deliver.js';
import { renderEvent } from '../../core/notify/event.js';
import { call } from '../aws/call.js';

export function createEmitter(timeout: number): (busName: string, alert: Alert) => Promise<void> {
  const client = new EventBridgeClient({});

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
    const { FailedEntryCount, Entries } = await call('events:PutEvents', () =>
      client.send(command, { abortSignal: AbortSignal.timeout(timeout) }),
    );
    // The call succeeds even when its entry does not.
    if (FailedEntryCount) {
      const { ErrorCode = 'unknown error', ErrorMessage = 'no reason given' } = Entries?.[0] ?? {};
      throw new DeliveryError(`EventBridge did not accept the event: ${ErrorCode} (${ErrorMessage})`);
    }
  };
}
