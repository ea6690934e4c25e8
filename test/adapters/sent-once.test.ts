import { createClients } from '../../lambda/adapters/aws/clients.js';
import { createCompute } from '../../lambda/adapters/aws/compute.js';
import { createScaling } from '../../lambda/adapters/aws/scaling.js';
import { createReaderCluster } from '../../lambda/adapters/kubernetes/reader-client.js';
import { failureOf, useCannedAws } from './canned.js';

const aws = useCannedAws();
const reader = () => createReaderCluster('reader', async () => ({ server: 'https://127.0.0.1' }));

describe.each([
  ['detaching', () => createScaling(createClients()).detach('workers', 'i-1')],
  ['terminating a kept instance', () => createCompute(createClients()).terminate('i-1')],
  [
    'deleting a claim through the reader',
    () => reader().deleteNodeClaim({ name: 'n', uid: 'u', resourceVersion: '7' }),
  ],
])('%s', (_, act) => {
  test.each([
    ['a lost reply', 'drop' as const],
    ['a 503', { status: 503 }],
    ['a 200 that is no answer', { body: '<html></html>' }],
  ])('is in doubt after %s, and is not sent again', async (_, answer) => {
    aws.answer(answer);
    expect(['unavailable', 'incomplete']).toContain((await failureOf(act())).fault);
    expect(aws.requests).toHaveLength(1);
  });
});
