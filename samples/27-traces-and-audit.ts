// Traces and an audit log are interceptors. What people and models wrote reaches them redacted.
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { WorkflowBuilder } from 'superstep';
import { Audit, type AuditEvent } from 'superstep/audit';
import { tracing } from 'superstep/otel';
import { ScriptedAgent } from 'superstep/testing';

// A service would export its spans over OTLP, and leave the events on stderr or give a sink.
const exporter = new InMemorySpanExporter();
const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
const traces = tracing({ tracer: provider.getTracer('shop'), content: true });

const events: AuditEvent[] = [];
const audit = new Audit({
  sink: (batch) => events.push(...batch),
  initiator: (runtime) => ({ id: String(runtime.userId) }),
});

const clerk = new ScriptedAgent({
  name: 'clerk',
  tools: { find_order: { execute: () => 'A-17, paid with 4111 1111 1111 1111' } },
  replies: [
    { toolCalls: [{ name: 'find_order', input: { customer: 'ann@example.com' } }] },
    'Order A-17 is on its way.',
  ],
});

const workflow = new WorkflowBuilder({
  name: 'support',
  startExecutor: clerk,
  interceptors: [traces, audit],
}).build();

async function main() {
  const runtime = { userId: 'u-42' };
  const target = { typeURI: 'data/security/credential', id: 'orders-db' };
  audit.post({ action: 'read', target, runtime });
  await workflow.run('I am ann@example.com. Where is my order?', { runtime });
  await Promise.all([traces.flush(), audit.flush()]);

  console.log('Spans, as they ended:');
  for (const { name, attributes } of exporter.getFinishedSpans()) {
    const text = attributes['gen_ai.tool.call.result'] ?? attributes['superstep.message'];
    console.log(text ? `  ${name}: ${String(text)}` : `  ${name}`);
  }
  console.log('Audit events:');
  for (const { initiator, action, target, outcome } of events) {
    console.log(`  ${initiator.id} ${action} ${target.id}: ${outcome}`);
  }
  const toolCall = events.find(({ action }) => action === 'evaluate/tool');
  console.log(JSON.stringify(toolCall?.attachments?.[0]?.content));
}

void main();
