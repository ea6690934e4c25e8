import { jest } from '@jest/globals';
import { createTelemetry } from '../../lambda/adapters/telemetry.js';

function written(work: (telemetry: ReturnType<typeof createTelemetry>) => void) {
  const write = jest.spyOn(process.stdout, 'write').mockImplementation(() => true);
  try {
    work(createTelemetry({ stack: 's', cluster: 'prod' }));
    return write.mock.calls.map(([line]) => JSON.parse(String(line)));
  } finally {
    write.mockRestore();
  }
}

/** The series that CloudWatch would make of these log lines. */
function series(lines) {
  const values: Record<string, number[]> = {};
  for (const line of lines) {
    for (const { Namespace, Dimensions, Metrics } of line._aws.CloudWatchMetrics) {
      for (const labels of Dimensions.map((set) => set.map((name) => `${name}=${line[name]}`).join())) {
        for (const { Name, Unit } of Metrics)
          (values[`${Namespace} ${Name} ${Unit} ${labels}`] ??= []).push(...[line[Name]].flat());
      }
    }
  }
  return values;
}

test('counts are summed by stack and cluster, and failures again by cause', () => {
  const lines = written((telemetry) => {
    telemetry.metric('Heartbeat', 1);
    telemetry.metric('Blind', 0);
    for (const cause of ['dns', 'dns', 'panic']) telemetry.metric('Failed', 1, cause);
    telemetry.flush();
  });
  expect(series(lines)).toEqual({
    'joinwatch Heartbeat Count stack=s,cluster=prod': [1],
    'joinwatch Blind Count stack=s,cluster=prod': [0],
    'joinwatch Failed Count stack=s,cluster=prod': [3],
    'joinwatch Failed Count stack=s,cluster=prod,cause=dns': [2],
    'joinwatch Failed Count stack=s,cluster=prod,cause=panic': [1],
  });
});

test('every time to join is kept, at most 100 to a line, and is flushed once', () => {
  const seconds = Array.from({ length: 250 }, (_, n) => n);
  const lines = written((telemetry) => {
    for (const value of seconds) telemetry.metric('TimeToJoin', value);
    telemetry.flush();
    telemetry.flush();
  });
  expect(series(lines)).toEqual({ 'joinwatch TimeToJoin Seconds stack=s,cluster=prod': seconds });
  expect(lines.map(({ TimeToJoin }) => TimeToJoin.length)).toEqual([100, 100, 50]);
});

test('a log line is JSON that names the stack and the cluster', () => {
  expect(written((telemetry) => telemetry.log('info', 'pass done', { due: 3 }))).toMatchObject([
    { level: 'INFO', message: 'pass done', due: 3, stack: 's', cluster: 'prod' },
  ]);
});
