// What the command line may ask a deployed function, and what it hears back. Only `send-test` does more than read.
import * as z from 'zod';
import { MODES } from '../config/config.js';

const requestSchema = z.discriminatedUnion('doctor', [
  // Of a reconciler.
  z.object({ doctor: z.literal('settings') }),
  z.object({ doctor: z.literal('cluster'), roleArn: z.string() }),
  // Of intake and the notifier.
  z.object({ doctor: z.literal('queue') }),
  // Of the notifier.
  z.object({
    doctor: z.literal('send-test'),
    installation: z.object({ partition: z.string(), account: z.string(), region: z.string() }),
    clusters: z.array(z.object({ name: z.string(), mode: z.enum(MODES) })),
  }),
]);
export type DoctorRequest = z.infer<typeof requestSchema>;

export function isForDoctor(event: unknown): event is { doctor: unknown } {
  return typeof event === 'object' && event !== null && 'doctor' in event;
}

/** Throws on a request that this function does not serve, which must never be taken for its real work. */
export function readRequest<Kind extends DoctorRequest['doctor']>(
  event: { doctor: unknown },
  ...served: Kind[]
): Extract<DoctorRequest, { doctor: Kind }> {
  const request = requestSchema.safeParse(event).data;
  if (!served.some((kind) => kind === request?.doctor))
    throw new Error('this function does not know the request: use the release of joinwatch that deployed it');
  return request as Extract<DoctorRequest, { doctor: Kind }>;
}

export const testResultSchema = z.object({
  id: z.string(),
  /** The group or destination that it is about, if any. */
  subject: z.string().nullable(),
  /** `note` is how things were meant to be, `warn` works less well than it could, `fail` does not work. */
  status: z.enum(['pass', 'note', 'warn', 'fail']),
  detail: z.string(),
  fix: z.string().nullable(),
});
export type TestResult = z.infer<typeof testResultSchema>;

/** The ways in which one test can end. Whatever is wrong comes with its fix. */
export function outcomesOf(
  id: string,
  subject: string | null = null,
): Record<'pass' | 'note', (detail: string) => TestResult> &
  Record<'warn' | 'fail', (detail: string, fix: string) => TestResult> {
  const ending =
    (status: TestResult['status']) =>
    (detail: string, fix: string | null = null): TestResult => ({ id, subject, status, detail, fix });
  return { pass: ending('pass'), note: ending('note'), warn: ending('warn'), fail: ending('fail') };
}
