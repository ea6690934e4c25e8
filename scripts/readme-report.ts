// Redraws docs/report.png: the report that the demo stores for its geo-blocked instance.
import { loadScenario } from '../cli/simulator/load.js';
import { Simulation } from '../cli/simulator/simulation.js';
import { launchBrowser } from '../test/integration/report/browser.js';

const { bucket } = await new Simulation(loadScenario('events/scenarios/demo.json')).run();
const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1100, height: 900 } });
await page.setContent(bucket.objects.get('demo/i-0a0000000000000a1/report.html'));
await page.screenshot({ path: 'docs/report.png' });
await browser.close();
