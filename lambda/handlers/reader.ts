export { serveReaderRequest as handler } from '../adapters/kubernetes/reader-server.js';
