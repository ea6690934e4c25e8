import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { renderReport } from '../../../lambda/core/report/html.js';
import { renderLaunchPage } from '../../../lambda/core/report/launches/page.js';
import { sampleWeek } from '../../report/sample-week.js';
import { bundle, diagnosis, incident, numberedLog } from '../../report/samples.js';
import { launchBrowser } from './browser.js';

const HOSTILE = [
  '<script>document.title = "ran"</script>',
  '</samp></div></details></title></style><img src="pixel.png" onerror="document.title = `ran`">',
  '" autofocus onfocus="document.title = 1" x="',
  '<!-- <a href="other.html">click</a> &amp; &lt;',
];

let browser;
let folder;
beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'joinwatch-report-'));
  browser = await launchBrowser();
});
afterAll(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

async function open(html, options = {}) {
  const path = join(folder, 'report.html');
  writeFileSync(path, html);
  const page = await browser.newPage(options);
  const requests = [];
  const complaints = [];
  page.on('request', (request) => requests.push(request.url()));
  page.on('console', (message) => complaints.push(message.text()));
  await page.goto(pathToFileURL(path).href);
  return { page, requests, complaints };
}

/** Every text of the report that does not choose a layout becomes `text`. */
function everywhere(text) {
  const fixed = ['status', 'stage', 'failure', 'action', 'kind'];
  const json = JSON.stringify({ ...bundle(), incident: incident() });
  return JSON.parse(json, (key, value) => (typeof value === 'string' && !fixed.includes(key) ? text : value));
}

function luminance(colour) {
  const [red, green, blue] = colour.match(/\d+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

describe('the report in Chromium', () => {
  it('loads nothing but itself, and breaks no rule of its own policy', async () => {
    const { page, requests, complaints } = await open(renderReport(bundle()));
    expect(requests).toEqual([page.url()]);
    expect(complaints).toEqual([]);
    expect(await page.locator('#stages .failed b').innerText()).toBe('download');
  });

  it.each([
    ['a proving line', '#evidence a >> nth=0', '42', 'HTTP 403'],
    ['a stage in a closed log', '#stages a', '20', 'Reached target Network.'],
  ])('follows the link to %s', async (_, link, number, text) => {
    const { page } = await open(renderReport(bundle()));
    await page.click(link);
    const line = page.locator(':target');
    await line.waitFor({ state: 'visible' });
    const { y } = await line.boundingBox();
    expect(await line.getAttribute('data-line')).toBe(number);
    expect(await line.innerText()).toContain(text);
    expect(y).toBeGreaterThanOrEqual(0);
    expect(y).toBeLessThan(page.viewportSize().height);
  });

  it('folds distant lines until they are asked for', async () => {
    const { page } = await open(renderReport(bundle()));
    const first = page.locator('#log1 [data-line="1"]');
    expect(await first.isVisible()).toBe(false);
    await page.click('text=Lines 1–36');
    expect(await first.isVisible()).toBe(true);
  });

  it.each(HOSTILE)('shows %s as text, wherever it stands', async (text) => {
    const elements = (page) =>
      page.$$eval('*:not(code)', (all) => all.map((each) => `${each.tagName} ${each.getAttributeNames()}`));
    const harmless = await open(renderReport(everywhere('harmless')));
    // Without the policy, so that the escaping alone is on trial.
    const { page, requests } = await open(renderReport(everywhere(text)), { bypassCSP: true });
    expect(await elements(page)).toEqual(await elements(harmless.page));
    expect(await page.locator('#log1 [data-line="1"]').textContent()).toBe(text);
    expect(await page.title()).toBe(`${text} · ${text} · joinwatch`);
    expect(requests).toHaveLength(1);
  });

  it('would not run a script even if one got in', async () => {
    const { page, complaints } = await open(renderReport(bundle()).replace('<main>', `<main>${HOSTILE[0]}`));
    expect(await page.title()).not.toBe('ran');
    expect(complaints.join()).toContain('Content Security Policy');
  });

  it('drops colour codes and characters that reorder text', async () => {
    const sources = [{ name: 'console', text: '\x1b[31mred\x1b[0m \u202eexe.txt\x00\r\n' }];
    const { page } = await open(renderReport({ diagnosis: diagnosis(), sources }));
    expect(await page.locator('[data-line="1"]').textContent()).toBe('red exe.txt');
  });

  it.each([360, 1280])('never scrolls sideways at %i pixels, whatever the length of a word', async (width) => {
    const sources = [{ name: 'n'.repeat(300), text: numberedLog(9, { 3: '#'.repeat(50_000) }) }];
    const evidence = [{ source: sources[0].name, line: 3, text: '#'.repeat(500) }];
    const report = { ...bundle(), incident: incident(), diagnosis: diagnosis({ evidence }), sources };
    const { page } = await open(renderReport(report), { viewport: { width, height: 800 } });
    expect(await page.$eval('html', (root) => root.scrollWidth)).toBeLessThanOrEqual(width);
  });

  it.each(['light', 'dark'])('is %s on request, with all text at a contrast of 4.5 or more', async (colorScheme) => {
    const { page } = await open(renderReport({ ...bundle(), incident: incident() }), { colorScheme });
    const pairs = await page.$$eval('main, main *', (all) =>
      all.map((element) => {
        const styleOf = (each) => each.ownerDocument.defaultView.getComputedStyle(each);
        let backdrop = element;
        while (styleOf(backdrop).backgroundColor === 'rgba(0, 0, 0, 0)') backdrop = backdrop.parentElement;
        return [styleOf(element).color, styleOf(backdrop).backgroundColor];
      }),
    );
    const contrast = (pair) => {
      const [darker, lighter] = pair.map(luminance).sort((a, b) => a - b);
      return (lighter + 0.05) / (darker + 0.05);
    };
    expect(luminance(pairs[0][1]) > 0.5).toBe(colorScheme === 'light');
    expect(pairs.filter((pair) => contrast(pair) < 4.5)).toEqual([]);
  });
});

describe("a week's launches in Chromium", () => {
  const widthsOf = (page, selector) =>
    page.$$eval(selector, (all) => all.map((each) => each.getBoundingClientRect().width));

  it('draws its charts to scale, under its own policy and with nothing loaded', async () => {
    const { page, requests, complaints } = await open(renderLaunchPage(sampleWeek()));
    expect([requests, complaints]).toEqual([[page.url()], []]);
    const [before, , after] = await widthsOf(page, '#images rect.usable');
    expect(after / before).toBeCloseTo(140 / 100, 2);
    expect(await page.locator('#slower li').innerText()).toContain('40s longer');
    const heights = await page.$$eval('#days g', (days) =>
      days.map((day) => day.querySelector('.other').getBoundingClientRect().height),
    );
    expect(heights.map((height) => Math.round((height / Math.max(...heights)) * 10))).toEqual([
      0, 0, 5, 5, 5, 5, 10, 10,
    ]);
    expect(await page.locator('#days rect.unrecorded').count()).toBe(2);
    expect(await page.locator('#days g title').first().textContent()).toBe('2026-01-01: not recorded');
    const fills = await page.$$eval('#days g:last-child rect, #images .bars li:first-child rect', (all) =>
      all.map((each) => each.ownerDocument.defaultView.getComputedStyle(each).fill),
    );
    expect(fills).not.toContain('rgb(0, 0, 0)');
  });

  it('shows names as text', async () => {
    const text = HOSTILE.join(' ');
    const named = (name) => renderLaunchPage(sampleWeek((usual) => `${name} ${usual}`));
    const elements = (page) =>
      page.$$eval('*', (all) => all.map((each) => `${each.tagName} ${each.getAttributeNames()}`));
    const { page, requests } = await open(named(text), { bypassCSP: true });
    expect(await elements(page)).toEqual(await elements((await open(named('harmless'))).page));
    expect(await page.locator('#groups tbody th').first().textContent()).toBe(`${text} workers`);
    expect(requests).toHaveLength(1);
  });

  it.each([360, 1280])('fits %i pixels, with bars that can be seen, whatever the length of a name', async (width) => {
    const html = renderLaunchPage(sampleWeek((usual) => usual.padEnd(255, 'n')));
    const { page } = await open(html, { viewport: { width, height: 800 } });
    expect(await page.$eval('html', (root) => root.scrollWidth)).toBeLessThanOrEqual(width);
    expect(Math.min(...(await widthsOf(page, 'svg')))).toBeGreaterThan(250);
  });
});
