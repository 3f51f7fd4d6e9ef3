import { context, propagation, trace } from '@opentelemetry/api';
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-node';
import { encodeSpan } from '../../../lib/integrations/otel/otlp';
import { serve } from '../recording';

afterEach(() => [trace, context, propagation].forEach((api) => api.disable()));

function plain({ arrayValue, ...scalar }) {
  return arrayValue ? arrayValue.values.map(plain) : Object.values(scalar)[0];
}

const toObject = (pairs) => Object.fromEntries(pairs.map(({ key, value }) => [key, plain(value)]));

const readable = (span) => ({ ...span, attributes: toObject(span.attributes) });

/** An application's provider, whose spans read like those of the collector. */
export function inMemory() {
  const exporter = new InMemorySpanExporter();
  const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const spans = () =>
    exporter.getFinishedSpans().map((span) => readable(JSON.parse(encodeSpan(span))));
  return { provider, spans };
}

/** Takes OTLP over HTTP, as JSON. */
export async function collector() {
  const server = await serve();
  const rawSpans = () =>
    server.requests
      .flatMap(({ body }) => body.resourceSpans)
      .flatMap(({ scopeSpans }) => scopeSpans)
      .flatMap(({ spans }) => spans);
  return { ...server, rawSpans, spans: () => rawSpans().map(readable) };
}

/** Each span as the names from its root down to it. */
export function pathsOf(spans) {
  const pathOf = ({ name, parentSpanId, traceId }) => {
    if (!parentSpanId) return name;
    const parent = spans.find((one) => one.spanId === parentSpanId && one.traceId === traceId);
    return `${parent ? pathOf(parent) : 'missing'} > ${name}`;
  };
  return spans.map(pathOf).sort();
}

export const named = (spans, name) => spans.filter((span) => span.name === name);
