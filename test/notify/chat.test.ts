import { renderAmazonQ } from '../../lambda/core/notify/amazon-q.js';
import { renderPlainSlack, renderSlack } from '../../lambda/core/report/message/slack.js';
import { fc } from '../support/fuzz.js';
import { slackRefusal, textsOf } from '../support/receivers/slack.js';
import { awkwardAlerts, huge, opened } from './alerts.js';

const OUR_LINKS = /<https:\/\/(wiki|console)\.example\/[^<>|]*\|(Runbook|Instance|Evidence)>/g;
const depths = fc.constantFrom('whole', 'follow-up');
const forAnyAlert = (check) => fc.assert(fc.property(awkwardAlerts, depths, check), { numRuns: 60 });
const shown = (fields) => textsOf(renderSlack({ ...opened, ...fields }, 'whole')).join('\n');

function expectInert(text) {
  const rest = text.replace(OUR_LINKS, '').replace(/\n```\n[^`]+\n```(?=\n\n|$)/, '');
  expect(rest).not.toContain('``');
  expect(text.replace(OUR_LINKS, '')).not.toMatch(/[<>]|&(?!(amp|lt|gt);)|[^\P{Cc}\n]|\p{Surrogate}/u);
}

describe('Slack', () => {
  test('stays within every limit, and makes no mention, link or fence, whatever the alert holds', () => {
    forAnyAlert((alert, depth) => {
      for (const message of [renderSlack(alert, depth), renderPlainSlack(alert, depth)]) {
        expect(slackRefusal(message, 4000)).toBeUndefined();
        textsOf(message).forEach(expectInert);
        expect(textsOf(message).join()).toContain(opened.runbook);
      }
    });
  });

  test("turns off Slack's own search for links and names in every text", () => {
    const message = renderSlack(opened, 'whole');
    expect(message).toMatchObject({ parse: 'none', mrkdwn: false, unfurl_links: false, unfurl_media: false });
    const texts = message.blocks.flatMap((block) => block.elements ?? block.text);
    expect(new Set(texts.map(({ verbatim }) => verbatim))).toEqual(new Set([true]));
  });

  test('shows a log line as text inside one fence', () => {
    const evidence = [{ source: 'console', line: 7, text: '``` <!channel> <https://x.example|a> & b' }];
    expect(shown({ evidence })).toContain(
      '```\nconsole:7  ˋˋˋ &lt;!channel&gt; &lt;https://x.example|a&gt; &amp; b\n```',
    );
  });

  test('shows the start of every proving line, however long they are', () => {
    expect(shown(huge).match(/^console:\d .*…$/gm)).toHaveLength(5);
  });

  test('keeps commands as code, and makes code of words that Slack would restyle', () => {
    const summary = 'Run `ls *` on gpu-* as arn:aws:iam::1:role/x, see https://x.example.';
    expect(shown({ summary })).toContain('Run `ls *` on `gpu-*` as `arn:aws:iam::1:role/x`, see `https://x.example`.');
  });

  test.each([
    ['https://x.example/a: 403', '`https://x.example/a`: 403'],
    ['as arn:aws:iam::1:role/x: denied', 'as `arn:aws:iam::1:role/x`: denied'],
    ['the pool (gpu-*), or "a@b"?', 'the pool (`gpu-*`), or "`a@b`"?'],
    ['a :smile: here', 'a `:smile`: here'],
  ])('leaves the punctuation of %s outside the code span', (summary, expected) => {
    expect(shown({ summary })).toContain(expected);
  });

  test('opens with how bad, why and the first step, and lets Slack fold only the rest', () => {
    const { blocks } = renderSlack(opened, 'whole');
    expect(blocks.filter(({ expand }) => expand)).toEqual(blocks.slice(0, 3));
    expect(blocks.slice(0, 3).map(({ text }) => text.text)).toEqual([
      expect.stringContaining(opened.impact.join('\n')),
      expect.stringContaining(opened.summary),
      expect.stringContaining(opened.nextSteps[0]),
    ]);
  });

  test('links the runbook, the instance and the evidence', () => {
    expect(shown({}).match(OUR_LINKS)).toHaveLength(3);
  });

  test.each([
    ['joinwatch explain dns', 'Runbook: `joinwatch explain dns`'],
    ['javascript:alert(1)', 'Runbook: `javascript:alert(1)`'],
    ['https://wiki.example/a b|c>d', '<https://wiki.example/a%20b%7Cc%3Ed|Runbook>'],
  ])('shows the runbook %s as %s', (runbook, expected) => {
    expect(shown({ runbook })).toContain(expected);
  });
});

describe('Amazon Q', () => {
  test('stays within its limits, and makes no mention, link or fence, whatever the alert holds', () => {
    forAnyAlert((alert, depth) => {
      const { title, description } = renderAmazonQ(alert, depth).content;
      expect(title.length).toBeLessThanOrEqual(250);
      expect(description.length).toBeLessThanOrEqual(8000);
      expect(description).toContain(opened.runbook);
      expect(title + description).not.toMatch(/@here|\]\(/);
      [title, description].forEach(expectInert);
    });
  });

  test.each(['```[Runbook](https://other.example)`', '`[Runbook](https://other.example) @here`'])(
    'makes no link or mention of the step %s',
    (step) => {
      expect(renderAmazonQ({ ...opened, nextSteps: [step] }, 'whole').content.description).not.toMatch(/@here|\]\(/);
    },
  );

  test('threads by incident, breaks links in logs and leaves commands fit to paste', () => {
    const { content, ...rest } = renderAmazonQ(opened, 'whole');
    expect(rest).toMatchObject({ version: '1.0', source: 'custom', metadata: { threadId: opened.incidentId } });
    expect(content.description).toContain('GET https:\u200b//dl.example');
    expect(content.description).toContain('`curl -I https://dl.example/kubelet`');
  });
});
