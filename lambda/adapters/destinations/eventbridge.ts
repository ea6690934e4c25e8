import { DescribeEventBusCommand, EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import type { Alert } from '../../core/model/alert.js';
import { DeliveryError } from '../../core/notify/deliver.js';
import { renderEvent } from '../../core/notify/event.js';
import { clientConfig, required, send, unlessAbsent } from '../aws/call.js';

const ACTION = 'events:PutEvents';

export function createEmitter(timeout: number): (busName: string, alert: Alert) => Promise<void> {
  const client = new EventBridgeClient(clientConfig());

  /** PutEvents reports success for a bus that does not exist, and drops the event. In doubt, we send. */
  async function isMissing(Name: string): Promise<boolean> {
    if (Name === 'default') return false;
    const described = send(client, 'events:DescribeEventBus', new DescribeEventBusCommand({ Name }), timeout);
    return (await unlessAbsent(/^ResourceNotFoundException$/, described).catch(() => 'in doubt')) === null;
  }

  return async (busName, alert) => {
    if (await isMissing(busName)) throw new DeliveryError(`there is no event bus named ${busName}`);
    const { source: Source, detailType: DetailType, detail } = renderEvent(alert);
    const event = {
      EventBusName: busName,
      Source,
      DetailType,
      Time: new Date(alert.at),
      Detail: JSON.stringify(detail),
    };
    const command = new PutEventsCommand({ Entries: [event] });
    const { FailedEntryCount, Entries } = await send(client, ACTION, command, timeout);
    const entry = required(ACTION, 'entry', Entries?.[0]);
    // The call succeeds even when its entry does not.
    if (FailedEntryCount) {
      const { ErrorCode = 'unknown error', ErrorMessage = 'no reason given' } = entry;
      throw new DeliveryError(`EventBridge did not accept the event: ${ErrorCode} (${ErrorMessage})`);
    }
  };
}
