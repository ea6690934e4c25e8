import { alertSchema } from '../../lambda/core/model/alert.js';
import { testAlert } from '../../lambda/core/notify/test-alert.js';
import { renderText } from '../../lambda/core/report/message/text.js';
import { NO_GROUP } from '../../lambda/core/model/machine.js';
import { escalated, opened, resolved, updated } from './alerts.js';

test('answers every question, in order', () => {
  expect(renderText(opened)).toBe(`[ERROR] prod: 2 instances in workers never joined
Both are in subnet-2; 30 of 30 elsewhere joined.
14 pods wait for a node.
joinwatch has replaced 1 of 2.

Why (artifact-geo-blocked, high confidence)
  The download host refuses this instance's address.

What to do first
  Run \`curl -I https://dl.example/kubelet\` from the subnet.

What to do next
  2. Mirror the file.

Evidence from i-0a1
  | nodeup.log:3 (×12)  GET https://dl.example/kubelet: 403 Forbidden

What changed since the last instance that joined
  - subnet: subnet-1 → subnet-2

Where
  Cluster prod · eu-west-1 · account 111122223333
  Group workers · 2 failed, 1 still failing, 1 replaced
  i-0a1 (replaced), i-0a2

What joinwatch did
  - Replaced 1: A new address may be let in.
  - Did not replace 1 (budget): The budget is spent. Terminate it by hand.

What could not be collected
  - collector: The SSM agent is offline. Attach the SSM policy.

Runbook:  https://wiki.example/artifact-geo-blocked.md
Instance: https://console.example/ec2?region=eu-west-1#i-0a1
Evidence: https://console.example/s3?region=eu-west-1&prefix=i-0a1.html
Incident prod-7f3a · opened 2026-03-01 03:08 UTC · replace mode`);
});

test.each([updated, escalated, resolved])('leads with the news when $kind', (alert) => {
  expect(renderText(alert).split('\n')[1]).toBe(alert.news);
});

test('repeats the evidence and the steps in an escalation, but not in an update', () => {
  expect(renderText(escalated)).toMatch(/What to do next[^]*403 Forbidden/);
  expect(renderText(updated)).not.toMatch(/403 Forbidden|What to do next/);
  expect(renderText(updated)).toMatch(/What to do first[^]*What joinwatch did/);
});

test('marks a reminder, and repeats the first step', () => {
  expect(renderText({ ...updated, reminder: true })).toMatch(/^\[ERROR, still open\][^]*What to do first/);
});

test.each([opened, updated, resolved])('says how to reach a kept machine when $kind', (alert) => {
  const kept = { action: 'kept', reason: null, count: 1, detail: 'It ends at 05:08.', advice: 'Connect with SSM.' };
  const text = renderText({ ...alert, outcomes: [...alert.outcomes, kept] });
  expect(text).toContain('What joinwatch did\n  - Kept 1: It ends at 05:08. Connect with SSM.');
});

test('names a kept machine above the cause', () => {
  const instances = [{ ...opened.instances[0], action: 'kept' }];
  expect(renderText({ ...opened, instances })).toContain('\ni-0a1 is kept for debugging.\n\nWhy');
});

test('does not call a moved incident resolved', () => {
  const text = renderText({ ...resolved, resolution: 'moved', movedTo: 'dns', news: 'It goes on.' });
  expect(text).toMatch(/^\[MOVED\].*\nIt goes on\.\n\n/);
});

test('tells the whole story to a reader who first hears at an update', () => {
  expect(renderText(updated, 'whole')).toMatch(/What to do next[^]*403 Forbidden/);
});

test('keeps a resolve short, and says how long it lasted', () => {
  expect(renderText(resolved).split('\n').length).toBeLessThan(11);
  expect(renderText(resolved)).toMatch(/^\[RESOLVED\][^]*lasted 42m/);
});

test('gives the cause, but nothing to do, to a reader who first hears at the resolve', () => {
  expect(renderText(resolved, 'whole')).toContain(opened.summary);
  expect(renderText(resolved, 'whole')).not.toMatch(/What to do|pods wait|by hand/);
});

test('does not pass an unproven fix off as a recovery', () => {
  const text = renderText({ ...resolved, resolution: 'unproven', news: null });
  expect(text).toMatch(/^\[RESOLVED, fix unproven\].*\n.*nothing shows yet that the fault is gone/);
});

test('does not call the lines of an unknown cause evidence', () => {
  expect(renderText({ ...opened, cause: 'unknown' })).toContain('Most suspicious lines from i-0a1');
});

test('does not say that the instances of a blind cluster failed', () => {
  expect(renderText({ ...opened, kind: 'blind', cause: null })).toContain('2 affected, 1 remaining');
});

test('names no group for instances that are in none', () => {
  expect(renderText({ ...opened, groups: [{ name: NO_GROUP, failed: 2 }] })).toContain('\n  2 failed, 1 still failing');
});

test('counts the instances that it does not name', () => {
  const instances = Array.from({ length: 20 }, (_, n) => ({ ...opened.instances[1], id: `i-${n}` }));
  const text = renderText({ ...opened, instances, counts: { ...opened.counts, failed: 500 } });
  expect(text).toContain('i-0, i-1, i-2, i-3, i-4 and 495 more');
});

test('wraps prose, but never inside a command', () => {
  const command = `\`aws ec2 describe-instances ${'--flag value '.repeat(12)}\``;
  const text = renderText({ ...opened, summary: 'word '.repeat(60), nextSteps: [`Run ${command} now.`] });
  expect(text).toContain(command);
  expect(text.split('\n').filter((line) => line.length > 100)).toEqual([`  ${command}`]);
});

test('lets no log line move the cursor or forge a line of the message', () => {
  const evidence = [{ source: 'console', line: 1, text: 'a\x1b[2J\u202e\r\nRunbook:  https://other.example' }];
  expect(renderText({ ...opened, evidence })).toContain('  | console:1  a Runbook:  https://other.example\n');
});

test('marks a test, leaves out its empty sections, and makes each test its own valid incident', () => {
  const at = (now) => testAlert({ name: 'prod', mode: 'notify' }, opened, now);
  expect(renderText(at(0))).toMatch(/^\[TEST\] prod: .*\nThis is a test\./);
  expect(renderText(at(0))).not.toMatch(/What|Evidence|Runbook/);
  expect(alertSchema.parse(at(0)).incidentId).not.toBe(at(1).incidentId);
});
