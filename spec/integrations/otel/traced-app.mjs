// An application with OpenTelemetry's own SDK and exporter, which cannot load inside jest.
import { createRequire } from 'node:module';

const [main, url, text] = process.argv.slice(2);
const load = createRequire(main);
const { OTLPTraceExporter } = load('@opentelemetry/exporter-trace-otlp-http');
const sdk = load('@opentelemetry/sdk-trace-node');
const { executor, WorkflowBuilder } = load('superstep');
const { tracing } = load('superstep/otel');
const { ScriptedAgent } = load('superstep/testing');
const { encodeSpan } = load('./node_modules/superstep/dist/integrations/otel/otlp.js');

const copies = new sdk.InMemorySpanExporter();
const provider = new sdk.NodeTracerProvider({
  spanProcessors: [
    new sdk.BatchSpanProcessor(new OTLPTraceExporter({ url })),
    new sdk.SimpleSpanProcessor(copies),
  ],
});
provider.register();

const traces = tracing({ content: true });
const clerk = new ScriptedAgent({
  name: 'clerk',
  tools: { lookup: { execute: () => ({ text }) } },
  replies: [{ toolCalls: [{ name: 'lookup', input: { text } }] }, text],
});
const fail = executor('fail', { input: Object }, () => Promise.reject(new Error(text)));
const workflow = new WorkflowBuilder({ name: 'test', startExecutor: clerk, interceptors: [traces] })
  .addEdge(clerk, fail)
  .build();

await workflow.run(text, { runId: text }).catch(() => {});
await workflow.resume({ runId: text }).catch(() => {});
await traces.flush();
await provider.forceFlush();
console.log(`[${copies.getFinishedSpans().map(encodeSpan).join()}]`);
