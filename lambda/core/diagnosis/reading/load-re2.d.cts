import type { RE2JS } from 're2js' with { 'resolution-mode': 'import' };

declare function loadRe2(): typeof RE2JS;
export = loadRe2;
