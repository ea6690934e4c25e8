import { createEmitter } from '../../lambda/adapters/destinations/eventbridge.js';
import { opened } from '../notify/alerts.js';
import { awsError } from '../support/aws-wire.js';
import { json } from '../support/http.js';
import { useCannedAws } from './canned.js';

const aws = useCannedAws();
const accepted = json({ FailedEntryCount: 0, Entries: [{ EventId: 'e' }] });
const emit = (bus: string) => createEmitter(5000)(bus, opened);
const actions = () => aws.requests.map(({ action }) => action);

test('fails for a bus that does not exist, although PutEvents would report success', async () => {
  aws.answer(({ action }) => (action === 'PutEvents' ? accepted : awsError('events', 'ResourceNotFoundException')));
  await expect(emit('alrets')).rejects.toThrow('there is no event bus named alrets');
});

test('sends when it cannot tell whether the bus exists', async () => {
  aws.answer(awsError('events', 'AccessDeniedException'), accepted);
  await emit('alerts');
  expect(actions()).toEqual(['DescribeEventBus', 'PutEvents']);
});

test('does not ask about the default bus, which always exists', async () => {
  aws.answer(accepted);
  await emit('default');
  expect(actions()).toEqual(['PutEvents']);
});
