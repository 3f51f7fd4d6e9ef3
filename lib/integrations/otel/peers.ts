/* eslint-disable @typescript-eslint/no-require-imports -- they may not be installed */
import type * as Api from '@opentelemetry/api';
import type * as Sdk from '@opentelemetry/sdk-trace-base';
import { missingPeer } from '../missing-peer';

export type OtelApi = typeof Api;

export function loadApi(): OtelApi {
  try {
    return require('@opentelemetry/api') as OtelApi;
  } catch (cause) {
    throw missingPeer(cause, 'superstep/otel', '@opentelemetry/api', 1);
  }
}

export function loadSdk(): typeof Sdk {
  try {
    return require('@opentelemetry/sdk-trace-base') as typeof Sdk;
  } catch (cause) {
    throw missingPeer(cause, 'Tracing to Langfuse', '@opentelemetry/sdk-trace-base', 2);
  }
}
