import { MemoryTable } from '../../cli/simulator/storage.js';
import { newIncident } from '../../lambda/core/model/incident.js';
import { OPEN_INCIDENT } from '../../lambda/core/store/formats.js';
import { Records } from '../../lambda/core/store/records.js';
import { ConflictError } from '../../lambda/core/util/errors.js';
import { MINUTE } from '../../lambda/core/util/time.js';

test('a pass that has outlived its lease cannot overwrite or delete the next incident of a cause', async () => {
  const table = new MemoryTable(async () => undefined);
  const [stale, later] = [new Records(table, OPEN_INCIDENT, 'demo'), new Records(table, OPEN_INCIDENT, 'demo')];
  const [first, second] = [MINUTE, 2 * MINUTE].map((at) => newIncident('demo', 'disk-full', 'account', at));
  await stale.save(first);
  await later.removeAll(await later.list());
  await new Records(table, OPEN_INCIDENT, 'demo').save(second);

  await expect(stale.save({ ...first, strayNodes: 1 })).rejects.toThrow(ConflictError);
  await expect(stale.removeAll([first])).rejects.toThrow(ConflictError);
  expect(table.items.map(({ body }) => body.id)).toEqual([second.id]);
});
